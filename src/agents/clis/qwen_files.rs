//! The files of Qwen Code that matter during a call: its settings, and its record of the session.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::Value;
use tracing::debug;

use super::{Json, jsonc, qwen};
use crate::agents::file_watcher::FileWatcher;
use crate::agents::launch::Launch;
use crate::agents::transcript::Transcript;
use crate::agents::{CallRequest, Tokens, Usage};
use crate::error::Result;
use crate::process::Lines;
use crate::store::{self, Confined};

/// The folder with a folder of sessions for each project.
pub const PROJECTS: &str = "projects";
pub const USERS_SETTINGS: &str = "$QWEN_HOME/settings.json";
pub const PROJECTS_SETTINGS: &str = ".qwen/settings.json";
/// Where Qwen Code moves a project's settings that it cannot parse.
const BROKEN_SETTINGS: &str = ".qwen/settings.json.corrupted";
/// The longest line of the record that is read, in bytes. Those about requests are short.
const RECORD_LIMIT: usize = 64 << 10;

/// The rules by which the user's and the project's settings deny a tool.
pub fn denials(launch: &Launch, request: &CallRequest) -> Vec<String> {
    let users = launch.agent.own_file(USERS_SETTINGS);
    let projects = Confined::to(request.root).read_text(request.dir.join(PROJECTS_SETTINGS)).ok();
    let mut rules = Vec::new();
    for settings in users.iter().chain(&projects).filter_map(|text| jsonc::parse(text).ok()) {
        let lists = [&settings["permissions"]["deny"], &settings["tools"]["exclude"]];
        let listed = lists.into_iter().flat_map(Json::items).filter_map(Value::as_str);
        rules.extend(listed.map(str::to_owned));
    }
    rules
}

/// The project's settings, which Qwen Code rewrites in its newest format as it starts. They are put
/// back before the model can see them, so that only an edit of the model's stays.
pub struct RewrittenSettings {
    root: PathBuf,
    dir: PathBuf,
    original: Option<Vec<u8>>,
    had_broken_copy: bool,
    /// What Qwen Code made of the file, once it has started.
    rewritten: Option<Vec<u8>>,
}

impl RewrittenSettings {
    pub fn new(request: &CallRequest) -> Self {
        let (files, dir) = (Confined::to(request.root), request.dir.to_owned());
        Self {
            original: files.read(dir.join(PROJECTS_SETTINGS)).ok(),
            had_broken_copy: files.has(dir.join(BROKEN_SETTINGS)),
            rewritten: None,
            root: request.root.to_owned(),
            dir,
        }
    }

    fn restore(&mut self, transcript: &mut Transcript) {
        if let Err(error) = self.try_to_restore(transcript.has_used_tools) {
            transcript.warn(&format!("could not put {PROJECTS_SETTINGS} back: {error}"));
        }
    }

    fn try_to_restore(&mut self, has_used_tools: bool) -> Result<()> {
        let (files, file) = (Confined::to(&self.root), self.dir.join(PROJECTS_SETTINGS));
        let (Some(original), Ok(now)) = (&self.original, files.read(&file)) else { return Ok(()) };
        let rewritten = self
            .rewritten
            .get_or_insert_with(|| if has_used_tools { original.clone() } else { now.clone() });
        if now == *rewritten && now != *original {
            debug!("putting back {PROJECTS_SETTINGS}, which qwen has rewritten");
            fs_err::write(files.resolve(&file)?, original)?;
            if !self.had_broken_copy {
                files.remove(self.dir.join(BROKEN_SETTINGS))?;
            }
        }
        Ok(())
    }
}

impl FileWatcher for RewrittenSettings {
    fn poll(&mut self, transcript: &mut Transcript) {
        if self.rewritten.is_none() && transcript.session_id.is_some() {
            self.restore(transcript);
        }
    }

    fn finish(&mut self, transcript: &mut Transcript) {
        self.restore(transcript);
    }
}

/// The reader of Qwen Code's record of the session. Only there does it say that a request failed
/// and will be tried again, which it may otherwise wait for in silence for hours.
pub struct QwenChat {
    folder: PathBuf,
    /// How many bytes of the record are read, or belong to earlier calls.
    position: u64,
    lines: Lines,
    /// The usage of this call, for a CLI that is stopped before its result.
    usage: Usage,
}

impl QwenChat {
    /// A reader for the call whose private folder is `folder`.
    pub fn new(folder: &Path, continued: Option<&str>) -> Self {
        let earlier = continued.and_then(|id| open_record(folder, id)?.metadata().ok());
        Self {
            folder: folder.to_owned(),
            position: earlier.map_or(0, |it| it.len()),
            lines: Lines::new(RECORD_LIMIT),
            usage: Usage::default(),
        }
    }

    fn new_lines(&mut self, id: &str) -> Option<Vec<String>> {
        let (mut file, mut bytes) = (open_record(&self.folder, id)?, Vec::new());
        file.seek(SeekFrom::Start(self.position)).ok()?;
        self.position += file.take(8 << 20).read_to_end(&mut bytes).ok()? as u64;
        Some(self.lines.push(&bytes))
    }

    fn read(&mut self, event: &Value, transcript: &mut Transcript) {
        match (event["event.name"].text(), event["status_code"].as_u64()) {
            ("qwen-code.api_response", _) => {
                let [input, cached, output] = ["input", "cached_content", "output"]
                    .map(|kind| event[format!("{kind}_token_count")].number());
                let input = input.saturating_sub(cached);
                self.usage.add_request(Tokens { input, cached, output }, None);
            }
            // After any other error, Qwen Code ends by itself.
            ("qwen-code.api_error", None | Some(429 | 500..)) if transcript.outcome.is_none() => {
                transcript.retry(qwen::failure(event["error_message"].text()));
            }
            _ => {}
        }
    }
}

fn open_record(folder: &Path, id: &str) -> Option<fs_err::File> {
    let open =
        |project: PathBuf| Confined::to(folder).open(project.join(format!("chats/{id}.jsonl")));
    store::entries(&folder.join(PROJECTS)).find_map(|project| open(project).ok())
}

impl FileWatcher for QwenChat {
    fn poll(&mut self, transcript: &mut Transcript) {
        let lines = transcript.session_id.as_deref().and_then(|id| self.new_lines(id));
        for line in lines.iter().flatten().filter(|line| line.contains("qwen-code.api_")) {
            let record: Value = serde_json::from_str(line).unwrap_or_default();
            self.read(&record["systemPayload"]["uiEvent"], transcript);
        }
    }

    fn finish(&mut self, transcript: &mut Transcript) {
        self.poll(transcript);
        transcript.usage.tokens = transcript.usage.tokens.or(self.usage.tokens);
    }
}
