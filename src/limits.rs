//! The largest input of each kind that Karajan takes. `docs/limits.md` has the same figures.
//!
//! Each is above what projects really have, and low enough that memory stays under 300 MB.

const MIB: usize = 1 << 20;

/// The most bytes in a file that a change adds or grows. GitHub refuses a push with a larger one.
pub const LARGEST_FILE: u64 = 100 << 20;
/// The most bytes that a change may add in all, less those that it removes.
pub const LARGEST_CHANGE: u64 = 500 << 20;
/// The most files that a change may add, less those that it removes.
pub const MOST_ADDED_FILES: usize = 25_000;

/// The most bytes in a file that is read as text. A larger one is only searched for secrets.
pub const LARGEST_TEXT: usize = 4 * MIB;
/// The most memory for the texts of one change, old and new together.
pub const MOST_TEXT_IN_A_CHANGE: usize = 48 * MIB;
/// The most nodes in one file's syntax tree.
pub const MOST_NODES: usize = 400_000;
/// The most steps of the parser for one file. Steps are limited too because each may allocate, and
/// nodes can be counted only at the end.
pub const MOST_PARSER_STEPS: usize = 1_000_000;
/// The most keywords and punctuation marks in a row within one syntax error. A query takes
/// quadratic time on them.
pub const MOST_STRAY_TOKENS: usize = 2_000;
/// The most syntax nodes that are kept for one change, old and new together.
pub const MOST_NODES_IN_A_CHANGE: usize = 2_000_000;

/// The most tests in one suite's report.
pub const MOST_TESTS: usize = 250_000;
/// The most bytes of names and messages that are kept of one suite's report.
pub const LARGEST_RESULTS: usize = 64 * MIB;
/// The most bytes in one report file that is read as a stream.
pub const LARGEST_REPORT: usize = 1024 * MIB;
/// The most bytes in one XML tag or one line of JSON in a report.
pub const LARGEST_REPORT_ENTRY: usize = 32 * MIB;

/// Formats a size as "100 MiB" or "114.5 MiB". It rounds up, so that what is past a limit never
/// reads as that limit.
pub fn mebibytes(bytes: impl TryInto<u64>) -> String {
    let tenths = bytes.try_into().unwrap_or(u64::MAX).saturating_mul(10).div_ceil(1 << 20);
    match tenths % 10 {
        0 => format!("{} MiB", thousands(tenths / 10)),
        tenth => format!("{}.{tenth} MiB", thousands(tenths / 10)),
    }
}

/// Formats a number with commas, as in "25,000".
pub fn thousands<N: TryInto<u64>>(number: N) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        small @ ..1000 => small.to_string(),
        large => format!("{},{:03}", thousands::<u64>(large / 1000), large % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_every_limit() {
        let sizes = [
            LARGEST_TEXT,
            MOST_TEXT_IN_A_CHANGE,
            LARGEST_RESULTS,
            LARGEST_REPORT,
            LARGEST_REPORT_ENTRY,
        ];
        let counts = [
            MOST_ADDED_FILES,
            MOST_NODES,
            MOST_PARSER_STEPS,
            MOST_STRAY_TOKENS,
            MOST_NODES_IN_A_CHANGE,
            MOST_TESTS,
        ];
        let sizes =
            sizes.map(mebibytes).into_iter().chain([LARGEST_FILE, LARGEST_CHANGE].map(mebibytes));
        for figure in sizes.chain(counts.map(thousands)) {
            assert!(include_str!("../docs/limits.md").contains(&format!("| {figure}")), "{figure}");
        }
    }

    #[test]
    fn one_byte_past_a_limit_shows() {
        assert_eq!([LARGEST_FILE, LARGEST_FILE + 1].map(mebibytes), ["100 MiB", "100.1 MiB"]);
    }
}
