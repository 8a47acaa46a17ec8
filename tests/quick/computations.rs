//! An interrupt ends Karajan's own work, not only its waits.

use nix::sys::signal::{SIGINT, SIGTERM};
use nix::sys::stat::Mode;

use crate::support::Sandbox;

/// Reading a pipe that nobody writes to stands for a computation that never looks for a signal.
#[test]
fn work_that_never_looks_for_an_interrupt_is_ended_by_one() {
    for (signal, code) in [(SIGINT, 130), (SIGTERM, 143)] {
        let mut it = Sandbox::new(&[("README.md", "")]);
        let folder = it.stage().join("settings");
        let pipe = folder.join("karajan/config.toml");
        fs_err::create_dir_all(pipe.parent().unwrap()).unwrap();
        nix::unistd::mkfifo(&pipe, Mode::S_IRWXU).unwrap();
        it.env.insert("XDG_CONFIG_HOME".into(), folder.into());
        let verify = it.start(&["verify"]);
        // Returns once Karajan has opened the other end.
        let _writer = fs_err::File::create(&pipe).unwrap();
        verify.signal(signal);
        assert!(verify.wait().exits(code).stdout.contains("interrupted"));
    }
}
