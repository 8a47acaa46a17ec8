//! What `scripts/packages` reads from a binary, and what it writes about it.

use super::{VERSION, pack, release};
use crate::support::{Sandbox, tools};

pub const MACOS_ARM: u32 = 0x0100_000c;
const MACOS_INTEL: u32 = 0x0100_0007;

/// The start of a program for macOS. Linkers name a minimum before 10.14 with an older command.
pub fn mach_o(processor: u32, major: u32, minor: u32) -> Vec<u8> {
    let header = [0xfeed_facf, processor, 0, 2, 2, 48, 0, 0];
    let (uuid, minimum) = ([0x1b, 24, 0, 0, 0, 0], (major << 16) | (minor << 8));
    let is_old = (major, minor) < (10, 14);
    let version = if is_old { [0x24, 16, minimum, 0, 0, 0] } else { [0x32, 24, 1, minimum, 0, 0] };
    header.iter().chain(&uuid).chain(&version).flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn the_tag_for_linux_has_the_newest_glibc_that_the_binary_needs() {
    let it = Sandbox::new(&[]);
    let mut readelf = it.program("readelf");
    let listing = readelf.args(["--version-info", env!("CARGO_BIN_EXE_karajan")]).output().unwrap();
    let listing = String::from_utf8(listing.stdout).unwrap();
    let needs = regex::regex!(r"Name: GLIBC_2\.(\d+)").captures_iter(&listing);
    let newest = needs.map(|need| need[1].parse::<u32>().unwrap()).max().unwrap();
    let tag = format!("py3-none-manylinux_2_{newest}_{}", std::env::consts::ARCH);
    assert!(release().join(format!("karajan_bin-{VERSION}-{tag}.whl")).exists(), "{tag}");
}

#[test]
fn the_tag_for_macos_promises_no_older_system_than_the_binary_does() {
    let it = Sandbox::new(&[]);
    for (binary, tag, package) in [
        (mach_o(MACOS_INTEL, 10, 12), "macosx_10_12_x86_64.whl", "karajan-darwin-x64-"),
        (mach_o(MACOS_ARM, 11, 0), "macosx_11_0_arm64.whl", "karajan-darwin-arm64-"),
        (mach_o(MACOS_ARM, 13, 3), "macosx_14_0_arm64.whl", "karajan-darwin-arm64-"),
    ] {
        pack(it.write("binary", binary), "binary", "dist").exits(0).says(tag).says(package);
    }
}

#[test]
fn a_binary_that_no_tag_describes_is_refused() {
    let it = Sandbox::new(&[("script", "#!/bin/sh\n"), ("main.c", "int main() { return 0; }\n")]);
    it.write("cut", &fs_err::read("/usr/bin/env").unwrap()[..2000]);
    it.shell("cc -shared -o libown.so main.c; cc main.c -Wl,--no-as-needed -L. -lown").exits(0);
    for (binary, reason) in [
        ("script", "not a 64-bit program"),
        ("cut", "it is damaged"),
        ("a.out", "it needs libown.so"),
        ("missing", "No such file"),
    ] {
        pack(&it, binary, "dist").exits(1).says(reason).never_says("Traceback");
    }
    assert!(!it.repo.join("dist").exists());
}

/// Checks a wheel's RECORD, which pip does not, and its METADATA, with the parser that PyPI uses.
const CHECK_WHEEL: &str = r#"
import base64, csv, hashlib, sys, zipfile
from pip._vendor.packaging.metadata import Metadata
wheel = zipfile.ZipFile(sys.argv[1])
read = lambda name: wheel.read(next(it for it in wheel.namelist() if it.endswith(name)))
rows = list(csv.reader(read("/RECORD").decode().splitlines()))
assert [row[0] for row in rows] == wheel.namelist() and rows.pop()[1:] == ["", ""]
for path, digest, size in rows:
    expected = base64.urlsafe_b64encode(hashlib.sha256(read(path)).digest()).decode().rstrip("=")
    assert (digest, int(size)) == ("sha256=" + expected, len(read(path))), path
metadata = Metadata.from_email(read("/METADATA"), validate=True)
print(metadata.name, metadata.requires_dist, metadata.license_expression)
"#;

#[test]
fn the_files_are_valid_and_the_same_each_time() {
    let mut it = Sandbox::new(&[("check.py", CHECK_WHEEL)]);
    pack(&it, "/usr/bin/env", "first").exits(0);
    it.shell("cp /usr/bin/env other; chmod 600 other").exits(0);
    it.env.insert("TZ".into(), "JST-9".into());
    pack(&it, "other", "second").exits(0);
    it.link(&tools().join("bin/python3"));
    it.shell("diff -r first second; python3 check.py first/*.whl")
        .exits(0)
        .says("karajan-bin None MIT OR Apache-2.0");
    // Two runs may fall into the same second, so the times are checked too.
    it.shell("tar --utc -tvzf first/karajan-linux-*; python3 -m zipfile --list first/*.whl")
        .exits(0)
        .says("1980-01-01 00:00 package/bin/karajan")
        .says("1980-01-01 00:00:00");
}
