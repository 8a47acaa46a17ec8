//! `karajan man`: prints or writes the manual pages.

use std::path::{Path, PathBuf};

use clap::Command;
use clap::builder::Resettable;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use serde_json::json;

use super::EXIT_CODES;
use crate::error::{Error, Result};
use crate::proof::Mark;
use crate::text;
use crate::ui::{self, Page, Verbosity};

/// The arguments of `karajan man`.
#[derive(clap::Args)]
pub struct ManArgs {
    /// Write all the pages to this folder, such as ~/.local/share/man/man1
    #[arg(value_name = "FOLDER")]
    folder: Option<PathBuf>,
}

pub fn man(args: &ManArgs, karajan: Command, output: Verbosity) -> Result<()> {
    let mut karajan = karajan.disable_help_subcommand(true).after_help(Resettable::Reset);
    // Gives each command its full name and the global flags.
    karajan.build();
    let Some(folder) = &args.folder else {
        ui::print_bytes(&render(&page_of(&karajan))?);
        return Ok(());
    };
    let pages = write_all(&karajan, folder)
        .map_err(|error| Error::usage(error, "name a folder that you can write to"))?;
    let done = format!("Wrote {} to {}", text::count(pages.len(), "page"), folder.display());
    Page::default().marked(Mark::Good, done).print_or_json(&json!({"pages": pages}), output.json)
}

/// Writes a page for the program and for each command, and returns their file names.
fn write_all(karajan: &Command, folder: &Path) -> Result<Vec<String>> {
    fs_err::create_dir_all(folder)?;
    let commands = karajan.get_subcommands().filter(|command| !command.is_hide_set());
    let write = |page: Man| {
        fs_err::write(folder.join(page.get_filename()), render(&page)?)?;
        Ok(page.get_filename())
    };
    [karajan].into_iter().chain(commands).map(page_of).map(write).collect()
}

fn page_of(command: &Command) -> Man {
    Man::new(command.clone()).source(concat!("karajan ", env!("CARGO_PKG_VERSION")))
}

fn render(page: &Man) -> Result<Vec<u8>> {
    let mut roff = Vec::new();
    page.render(&mut roff)?;
    // The exit codes get their own section here, since clap_mangen would run their table together
    // into one paragraph.
    let mut section = Roff::new();
    section.control("SH", ["EXIT STATUS"]).control("nf", []);
    for line in EXIT_CODES.lines().skip(1) {
        section.text([roman(line.trim_start())]);
    }
    section.control("fi", []).to_writer(&mut roff)?;
    Ok(roff)
}
