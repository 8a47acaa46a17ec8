//! Tells a compiler's output and a core dump from other files, by their first bytes and their
//! place.

use std::path::Path;

use crate::text::globs::is_listed;

/// How much of a file [`Product::of`] needs.
pub const HEAD: u64 = 1024;

/// Words that mark a folder as holding the inputs of tests, whatever those are.
const FIXTURE_WORDS: &[&str] = &["fixture", "testdata", "test-data", "test_data", "corpus"];
/// The folders in which projects commit compiled files.
const KEPT_FOLDERS: &str = "3rdparty assets binaries data deps external firmware inputs jnilibs \
                            libs prebuilds prebuilt prebuilts res resources samples third-party \
                            third_party thirdparty vendor vendored";
const TEST_FOLDERS: &str = "__tests__ e2e spec t test testing tests testsuite";
const OUTPUT_FOLDERS: &str = "_build build dist obj out target";

/// A file that a tool makes, and that belongs in no commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Product {
    CoreDump,
    /// A program, a library or an object file.
    Compiled,
}

impl Product {
    /// The kind of product that a file beginning with `head` is, if it is one.
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            // The file's type is at byte 16, in the byte order that byte 5 gives.
            [0x7f, b'E', b'L', b'F', _, order, ..] => match (order, head.get(16..18)?) {
                (1, [4, 0]) | (2, [0, 4]) => Some(Self::CoreDump),
                (1, [1..=3, 0]) | (2, [0, 1..=3]) => Some(Self::Compiled),
                _ => None,
            },
            [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => {
                Some(if *head.get(12)? == 4 { Self::CoreDump } else { Self::Compiled })
            }
            // A Java class, or a program for several kinds of Mac.
            [0xca, 0xfe, 0xba, 0xbe, 0, ..] => Some(Self::Compiled),
            [b'M', b'Z', ..] => {
                let offset = u32::from_le_bytes(*head.get(60..)?.first_chunk()?);
                head.get(offset as usize..)?.starts_with(b"PE\0\0").then_some(Self::Compiled)
            }
            _ => {
                let member = head.strip_prefix(b"!<arch>\n")?;
                let symbols = [&b"/ "[..], b"#1/", b"__.SYMDEF"];
                symbols.iter().any(|it| member.starts_with(it)).then_some(Self::Compiled)
            }
        }
    }

    /// Whether this product at `path` was surely left behind by a tool, and not put there as an
    /// input. `outputs` are the languages' own names of output folders, and `has_source` says
    /// whether a source file of the same name is beside it.
    pub fn is_left_behind(
        self,
        path: &Path,
        outputs: &[&str],
        has_source: impl Fn() -> bool,
    ) -> bool {
        let folders = path.parent().into_iter().flatten();
        let folders: Vec<_> = folders.map(|it| it.to_string_lossy().to_lowercase()).collect();
        if folders.iter().any(|folder| FIXTURE_WORDS.iter().any(|word| folder.contains(word))) {
            return false;
        }
        if self == Self::CoreDump && is_named_by_the_system(path) {
            return true;
        }
        let first = |names: &str| folders.iter().position(|it| is_listed(names, it));
        let is_output = |it: &String| is_listed(OUTPUT_FOLDERS, it) || outputs.contains(&&**it);
        match (folders.iter().position(is_output), first(KEPT_FOLDERS)) {
            (Some(output), kept) if kept.is_none_or(|kept| output < kept) => true,
            (_, Some(_)) => false,
            _ => first(TEST_FOLDERS).is_none() || path.ends_with("a.out") || has_source(),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::CoreDump => "a core dump",
            Self::Compiled => "a compiler's output",
        }
    }
}

/// Whether the file has a core dump's usual name: `core`, `core.1234`, `core.python3.1234`, or
/// Valgrind's `vgcore.1234`.
fn is_named_by_the_system(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let has_number = name.ends_with(|c: char| c.is_ascii_digit());
    name == "core"
        || (has_number && ["core.", "core-", "vgcore."].iter().any(|it| name.starts_with(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_program_is_known_and_other_files_are_not() {
        assert_eq!(Product::of(&fs_err::read("/bin/sh").unwrap()), Some(Product::Compiled));
        let text = format!("MZ is a prefix{}", " of text".repeat(20));
        for other in
            [&b""[..], b"\x7fELF", b"\x89PNG\r\n", b"!<arch>\ndebian-binary", text.as_bytes()]
        {
            assert_eq!(Product::of(other), None);
        }
    }

    #[test]
    fn the_place_tells_an_input_from_a_leftover() {
        let exists = |path: &Path| ["tests/t.c", "testdata/t.c"].iter().any(|it| path == *it);
        for (product, is_left_behind, paths) in [
            (Product::Compiled, true, "app src/a.o build/tests/a tests/t tests/t.o tests/a.out"),
            (Product::Compiled, false, "tests/hello.elf testdata/t vendor/x/build/a.so"),
            (Product::Compiled, false, "src/test/resources/A.class pkg/build/testdata/a.o"),
            (Product::Compiled, true, "tests/Objects/a.o"),
            (Product::CoreDump, true, "core tests/core data/core.12 crash.dump"),
            (Product::CoreDump, false, "tests/crash.core tests/fixtures/core"),
        ] {
            for path in paths.split(' ') {
                let has_source = || exists(&Path::new(path).with_extension("c"));
                let found = product.is_left_behind(Path::new(path), &["objects"], has_source);
                assert_eq!(found, is_left_behind, "{path}");
            }
        }
    }
}
