//! What the newest run has set aside.

use super::Sandbox;

impl Sandbox {
    pub fn kept_reference(&self) -> String {
        self.branch().replace("karajan/", "refs/karajan/kept/")
    }

    /// A file as it was last saved under that reference.
    #[track_caller]
    pub fn kept(&self, path: &str) -> String {
        self.git(&["show", &format!("{}:{path}", self.kept_reference())])
    }

    /// Each line of each file in the folder, as `PATH:LINE`.
    pub fn kept_files(&self) -> String {
        let run = self.status()["run"].as_str().unwrap().to_owned();
        self.shell(&format!("cd ~/karajan-workspaces/{run}.kept && grep -r '' [0-9]* | sort"))
            .stdout
    }
}
