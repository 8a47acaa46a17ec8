//! The debugging trace that `KARAJAN_LOG` turns on. `docs/debugging.md` describes it.

use std::io;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::fmt::{self, time::Uptime};
use tracing_subscriber::prelude::*;

use super::terminal::{DIM, Page};
use crate::error::{Error, Result};
use crate::{secrets, text};

/// The most bytes of one line of the trace. A command line may list thousands of files.
const LONGEST_LINE: usize = 4000;

/// The layers that write to the trace.
const PARTS: &str = "agents building change checks judge pipeline process proof syntax testing";

/// Sends the trace to stderr from now on, if `KARAJAN_LOG` asks for one.
pub fn start_tracing() -> Result<()> {
    let Some(value) = std::env::var_os("KARAJAN_LOG").filter(|it| !it.is_empty()) else {
        return Ok(());
    };
    let value = value.to_string_lossy();
    let targets = parse_filter(&value).map_err(|why| {
        let hint = "set it to `debug`, or to one part such as `karajan::proof=debug`, or unset it";
        Error::usage(format!("KARAJAN_LOG cannot be `{value}`: {why}"), hint)
    })?;
    let lines = fmt::layer().with_timer(Uptime::default()).with_writer(|| TraceWriter);
    // The protocol libraries trace whole messages, which hold prompts and the contents of files.
    let own_events = filter_fn(|event| is_own(event.target()));
    let subscriber = tracing_subscriber::registry().with(lines).with(own_events).with(targets);
    subscriber.try_init().map_err(Error::failed)
}

/// Whether a trace is being written.
pub(super) fn is_on() -> bool {
    LevelFilter::current() != LevelFilter::OFF
}

/// Reads a list such as `debug,karajan::process=off`. An item that would trace nothing is an error,
/// so that a misspelling cannot pass for a quiet command.
fn parse_filter(value: &str) -> Result<Targets, String> {
    let mut targets = Targets::new();
    for item in value.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let (part, level) = match item.split_once('=') {
            Some((part, level)) => (part.trim(), level.trim()),
            None if is_own(item) => (item, "debug"),
            None => ("karajan", item),
        };
        let layer = part.split("::").nth(1);
        if !is_own(part) || layer.is_some_and(|layer| !PARTS.split(' ').any(|it| it == layer)) {
            return Err(format!("`{part}` is not `karajan::` followed by one of: {PARTS}"));
        }
        // `tracing` also takes the numbers 0 to 5 for levels, of which `1` would show nothing.
        let parsed =
            level.parse::<LevelFilter>().ok().filter(|_| level.starts_with(char::is_alphabetic));
        targets = targets.with_target(part, parsed.ok_or(format!("`{level}` is not a level"))?);
    }
    Ok(targets)
}

fn is_own(target: &str) -> bool {
    target.split("::").next() == Some("karajan")
}

/// The writer that receives each formatted event, and prints it as one masked line.
struct TraceWriter;

impl io::Write for TraceWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        // Masking comes first, since a secret that was cut or escaped would not be recognised.
        let line = String::from_utf8_lossy(event);
        let line = text::excerpt(secrets::redact(&line).trim_end(), LONGEST_LINE);
        Page::default().styled(DIM, line.replace('\n', "\\n")).end_line().print_to_stderr();
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
