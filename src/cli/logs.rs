//! `karajan logs`.

use std::collections::BTreeMap;
use std::time::Duration;

use super::context::RunArg;
use crate::config::Role;
use crate::error::{Error, Result};
use crate::pipeline::Run;
use crate::secrets;
use crate::store::RunFolder;
use crate::text;
use crate::ui::{self, Verbosity};

const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArg,

    /// Only this role's
    #[arg(long)]
    role: Option<Role>,

    /// Keep printing until the run stops
    #[arg(long, short, conflicts_with = "json")]
    follow: bool,

    /// The prompts, and the agents' output as it came
    #[arg(long)]
    raw: bool,
}

pub fn logs(args: &Args, output: Verbosity) -> Result<()> {
    let (_, folder) = args.run.find()?;
    let mut reader = Reader::new(folder, args);
    if output.json {
        return ui::print_json(&BTreeMap::from_iter(reader.read_new(true)?));
    }
    let mut last_shown = args.role.map(|role| role.to_string());
    loop {
        // Asked first, so that the last read comes after the last write.
        let is_last = !(args.follow && reader.folder.is_live());
        for (name, text) in reader.read_new(is_last)? {
            let is_same = last_shown.replace(name.clone()).as_ref() == Some(&name);
            let heading = if is_same { String::new() } else { format!("\n==> {name} <==\n") };
            if !ui::print_bytes((heading + &text).as_bytes()) {
                return Ok(());
            }
        }
        if is_last {
            break;
        }
        std::thread::sleep(POLL);
    }
    match args.role.filter(|_| reader.logs.iter().all(|(_, offset)| *offset == 0)) {
        Some(role) => Err(Error::usage(
            format!("run {} has no log of the {role}", reader.folder.id),
            "leave --role out to see the logs that it has",
        )),
        None => Ok(()),
    }
}

struct Reader {
    folder: RunFolder,
    ending: &'static str,
    /// Each log's name, and how much of it has been read.
    logs: Vec<(String, u64)>,
}

impl Reader {
    fn new(folder: RunFolder, args: &Args) -> Self {
        // The logs of a run with a damaged journal are the ones most worth reading.
        let racers = Run::load(folder.clone()).map_or(0, |run| run.state.start.racers.len());
        let roles = Role::ALL.into_iter().filter(|role| args.role.is_none_or(|only| only == *role));
        let names = roles.flat_map(|role| {
            (1..=racers).map(move |racer| format!("{role}.{racer}")).chain([role.to_string()])
        });
        Self {
            folder,
            ending: if args.raw { "raw.log" } else { "log" },
            logs: names.map(|name| (name, 0)).collect(),
        }
    }

    /// Until the end, only whole lines: half a secret would not be known for one.
    fn read_new(&mut self, is_last: bool) -> Result<Vec<(String, String)>> {
        let mut texts = Vec::new();
        for (name, offset) in &mut self.logs {
            let file = format!("{name}.{}", self.ending);
            let Some((start, mut bytes)) = self.folder.read_from(&file, *offset)? else { continue };
            if !is_last {
                bytes
                    .truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1));
            }
            *offset = start + bytes.len() as u64;
            if !bytes.is_empty() {
                let text = text::printable(&String::from_utf8_lossy(&bytes));
                texts.push((name.clone(), secrets::redact(&text).into_owned()));
            }
        }
        Ok(texts)
    }
}
