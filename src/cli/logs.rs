//! `karajan logs`.

use std::collections::BTreeMap;
use std::time::Duration;

use super::context::RunArg;
use crate::config::Role;
use crate::error::{Error, Result};
use crate::gates::secrets;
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
    let roles = args.role.map_or(Role::ALL.to_vec(), |role| vec![role]);
    let mut reader = Reader {
        folder,
        suffix: if args.raw { "raw.log" } else { "log" },
        offsets: BTreeMap::new(),
    };
    if output.json {
        return ui::print_json(&reader.read_new(&roles, true)?);
    }
    let mut last_shown = args.role;
    loop {
        // Asked first, so that the last read comes after the last write.
        let is_last = !(args.follow && reader.folder.is_live());
        for (role, text) in reader.read_new(&roles, is_last)? {
            let heading = if last_shown.replace(role) == Some(role) {
                String::new()
            } else {
                format!("\n==> {role} <==\n")
            };
            if !ui::print_bytes((heading + &text).as_bytes()) {
                return Ok(());
            }
        }
        if is_last {
            break;
        }
        std::thread::sleep(POLL);
    }
    match args.role.filter(|_| reader.offsets.is_empty()) {
        Some(role) => Err(Error::usage(
            format!("run {} has no log of the {role}", reader.folder.id),
            "leave --role out to see the logs that it has",
        )),
        None => Ok(()),
    }
}

struct Reader {
    folder: RunFolder,
    suffix: &'static str,
    offsets: BTreeMap<Role, u64>,
}

impl Reader {
    /// Until the end, only whole lines: half a secret would not be known for one.
    fn read_new(&mut self, roles: &[Role], is_last: bool) -> Result<BTreeMap<Role, String>> {
        let mut texts = BTreeMap::new();
        for &role in roles {
            let offset = self.offsets.get(&role).copied().unwrap_or(0);
            let Some((start, mut bytes)) =
                self.folder.read_from(&format!("{role}.{}", self.suffix), offset)?
            else {
                continue;
            };
            if !is_last {
                bytes
                    .truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1));
            }
            self.offsets.insert(role, start + bytes.len() as u64);
            if !bytes.is_empty() {
                texts.insert(
                    role,
                    secrets::redact(&text::printable(&String::from_utf8_lossy(&bytes)))
                        .into_owned(),
                );
            }
        }
        Ok(texts)
    }
}
