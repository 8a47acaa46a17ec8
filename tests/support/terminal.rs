//! A command on a real pseudo-terminal, which `script` provides, and the screen that it draws.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use super::{Outcome, Sandbox, wait_until};

pub struct Terminal {
    script: Child,
    output: PathBuf,
    columns: usize,
}

impl Sandbox {
    /// Starts `karajan` with these arguments, which a shell reads, on a terminal of this width.
    pub fn on_terminal(&self, columns: usize, arguments: &str) -> Terminal {
        let line = format!(r#"stty cols {columns} rows 200; exec "$PROGRAM" {arguments}"#);
        let (mut command, output) = (self.program("script"), self.root.join("terminal"));
        command.args(["-qec", &line, "/dev/null"]).stdin(Stdio::piped());
        command.env("PROGRAM", env!("CARGO_BIN_EXE_karajan")).env("TERM", "xterm");
        command.env("LANG", "C.UTF-8").stdout(std::fs::File::create(&output).unwrap());
        Terminal { script: command.spawn().unwrap(), output, columns }
    }
}

impl Terminal {
    /// All that was written so far, including what has been drawn over since.
    pub fn written(&self) -> String {
        String::from_utf8_lossy(&fs_err::read(&self.output).unwrap()).into_owned()
    }

    /// The rows that a person sees now. A row that is too long goes on in the next one.
    pub fn screen(&self) -> String {
        let (mut rows, mut row, mut column) = (vec![Vec::new()], 0_usize, 0);
        for part in regex::regex!(r"(?s)\x1b\[([\d;?]*)(\w)|.").captures_iter(&self.written()) {
            let count = part.get(1).and_then(|it| it.as_str().parse().ok()).unwrap_or(1);
            match (part.get(2).map(|it| it.as_str()), &part[0]) {
                (Some("A"), _) => row = row.saturating_sub(count),
                (Some("B"), _) => row += count,
                (Some("K"), _) => rows[row].clear(),
                (Some(_), _) => {}
                (None, "\r") => column = 0,
                (None, "\n") => row += 1,
                (None, text) => {
                    (row, column) =
                        if column < self.columns { (row, column) } else { (row + 1, 0) };
                    rows.resize(rows.len().max(row + 1), Vec::new());
                    let length = rows[row].len().max(column + 1);
                    rows[row].resize(length, ' ');
                    rows[row][column] = text.chars().next().unwrap();
                    column += 1;
                }
            }
            rows.resize(rows.len().max(row + 1), Vec::new());
        }
        let rows = rows.iter().map(|row| String::from_iter(row).trim_end().to_owned());
        Vec::from_iter(rows).join("\n").trim_end().to_owned()
    }

    /// Waits until the screen matches the pattern, and returns it.
    #[track_caller]
    pub fn shows(&mut self, pattern: &str) -> String {
        let (wanted, mut screen) = (regex::Regex::new(pattern).unwrap(), String::new());
        wait_until(&format!("the screen shows {pattern}"), || {
            let has_ended = self.script.try_wait().unwrap().is_some();
            screen = self.screen();
            assert!(wanted.is_match(&screen) || !has_ended, "no {pattern} in:\n{screen}");
            wanted.is_match(&screen)
        });
        screen
    }

    /// Waits for a prompt that follows `pattern` and has no reply yet, and types these keys.
    #[track_caller]
    pub fn replies(&mut self, pattern: &str, keys: &str) -> &mut Self {
        self.shows(&format!(r"(?s){pattern}.*\n>\z"));
        self.types(keys)
    }

    /// Types these keys at once, whatever the screen shows.
    pub fn types(&mut self, keys: &str) -> &mut Self {
        self.script.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for the command's end. Its last screen is in `stdout`.
    pub fn wait(&mut self) -> Outcome {
        // `wait` would end the input, which the command would take for the user's reply.
        wait_until("the command has ended", || self.script.try_wait().unwrap().is_some());
        let code = self.script.wait().unwrap().code();
        Outcome { code, stdout: self.screen(), stderr: String::new() }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.script.kill().and_then(|()| self.script.wait());
    }
}
