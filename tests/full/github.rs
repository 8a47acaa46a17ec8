//! Pull requests with the real `gh`. A server on loopback stands in for GitHub, and the remote is a
//! repository beside the checkout.

mod api;
mod forks;
mod responses;
mod revise;
mod scenario;
mod server;

use std::ops::Deref;

use serde_json::Value;

use self::api::Hub;
use self::server::Server;
use crate::support::calculator::calculator;
use crate::support::{Sandbox, tools};

/// The calculator, with a remote that `gh` takes for `ann/shop`.
struct OnGitHub {
    it: Sandbox,
    server: Server,
}

/// The pinned `gh`, and the much older one of Debian and Ubuntu, below the folder of the tools.
const NEW_GH: &str = "gh/bin/gh";
const OLD_GH: &str = "old-gh/usr/bin/gh";
/// Stands in for ssh, and serves the repositories in `../hub`. A file `read-only` in one refuses a
/// push in GitHub's words.
const SSH: &str = r#"#!/bin/sh
cd "$(dirname "$0")/../hub" && eval "set -- $2"
[ "$1" = git-receive-pack ] && [ -e "$2/read-only" ] && echo "ERROR: Permission to $2 denied." >&2 && exit 1
exec "$@"
"#;

impl OnGitHub {
    /// With remotes that have GitHub's addresses, so that `gh` reads them too. `../fork` is
    /// `me/shop`.
    fn with_addresses(gh: &str) -> Self {
        let mut it = Self::with(gh);
        it.it.env.remove("GH_REPO");
        it.it.env.insert("GIT_SSH".into(), it.root.join("bin/to-hub").into());
        it.it.env.insert("GIT_SSH_VARIANT".into(), "simple".into());
        let hub = "git clone -q --bare ../remote ../fork; mkdir -p ../hub/ann ../hub/me
                   ln -s ../../remote ../hub/ann/shop.git; ln -s ../../fork ../hub/me/shop.git
                   git remote set-url origin git@github.localhost:ann/shop.git";
        it.write("../bin/to-hub", SSH).shell(hub).exits(0);
        it
    }

    fn new() -> Self {
        Self::with(NEW_GH)
    }

    fn with(gh: &str) -> Self {
        let mut it = calculator();
        it.link(&tools().join(gh));
        let remote = "git init -q --bare -b main ../remote; git remote add origin ../remote";
        it.shell(&format!("{remote}; git push -q origin main")).exits(0);
        let server = Server::start();
        // `gh` speaks plain HTTP to this host. As its proxy, the server gets every request.
        let proxy = format!("http://{}", server.address);
        for (name, value) in [
            ("GH_HOST", "github.localhost"),
            ("GH_REPO", "github.localhost/ann/shop"),
            ("GH_TOKEN", "dummy"),
            ("GH_NO_UPDATE_NOTIFIER", "1"),
            ("GH_TELEMETRY", "false"),
            ("HTTP_PROXY", &proxy),
            ("HTTPS_PROXY", &proxy),
        ] {
            it.env.insert(name.into(), value.into());
        }
        Self { it, server }
    }

    /// The same, with an accepted run and its pull request.
    fn with_pull_request() -> Self {
        let it = Self::new();
        it.run(&["--pr"]).exits(0).says("/ann/shop/pull/1");
        it.forget_calls();
        it
    }

    fn hub(&self) -> std::sync::MutexGuard<'_, Hub> {
        self.server.hub.lock().unwrap()
    }

    /// The commit of a branch on the remote.
    fn pushed(&self, branch: &str) -> String {
        self.git(&["-C", "../remote", "rev-parse", branch])
    }

    /// Commits what `script` does on a branch of the remote, as someone else. Returns the commit.
    fn push_as(&self, author: &str, branch: &str, script: &str) -> String {
        let commit = format!("git add -A; git -c user.name={author} commit -qm 'By {author}'");
        let clone =
            format!("rm -rf ../other; git clone -qb {branch} ../remote ../other; cd ../other");
        self.shell(&format!("{clone}; {script}; {commit}; git push -q")).exits(0);
        self.pushed(branch)
    }

    fn has_commit(&self, branch: &str, commit: &str) -> bool {
        self.git(&["-C", "../remote", "rev-list", branch]).contains(commit)
    }

    fn runs(&self) -> Vec<Value> {
        self.karajan(&["list", "--json"]).exits(0).json().as_array().unwrap().clone()
    }
}

impl Deref for OnGitHub {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.it
    }
}
