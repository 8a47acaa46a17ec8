//! `karajan logs`: prints what a run's agents and tests printed.

use std::collections::BTreeMap;
use std::time::Duration;

use super::context::RunArg;
use crate::config::Role;
use crate::error::{Error, Result};
use crate::pipeline::LogReader;
use crate::ui::{self, Verbosity};

/// How often `--follow` looks for new output.
const POLL: Duration = Duration::from_millis(200);

/// The arguments of `karajan logs`.
#[derive(clap::Args)]
pub struct LogsArgs {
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

pub fn logs(args: &LogsArgs, output: Verbosity) -> Result<()> {
    let (_, folder) = args.run.find()?;
    let mut reader = LogReader::new(folder, args.role, args.raw);
    if output.json {
        return ui::print_json(&BTreeMap::from_iter(reader.read_new(true)?));
    }
    let mut last_shown = args.role.map(|role| role.to_string());
    loop {
        // This is asked before reading, so that the last read comes after the last write.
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
    let Some(role) = args.role.filter(|_| reader.has_read_nothing()) else { return Ok(()) };
    let problem = format!("run {} has no log of the {role}", reader.folder.id);
    Err(Error::usage(problem, "leave --role out to see the logs that it has"))
}
