//! `karajan apply`.

use serde_json::json;

use super::context::RunArg;
use crate::error::{Error, ErrorKind, Result};
use crate::gates::proof::Mark;
use crate::pipeline::RunState;
use crate::ui::{self, Page, Verbosity};
use crate::{config, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArg,

    /// Take the last attempt of a run that was not accepted; nothing of yours is overwritten
    #[arg(long)]
    force: bool,
}

pub fn apply(args: &Args, output: Verbosity) -> Result<()> {
    let (project, run) = args.run.load()?;
    let (id, state, repository) = (&run.folder.id, &run.state, &project.repository);
    let is_accepted = run.run_state() == RunState::Accepted;
    if !is_accepted && !args.force {
        return Err(Error::usage(
            format!("run {id} is {}, not accepted", run.run_state()),
            format!(
                "read its last attempt with `karajan diff {id}`; --force takes it all the same"
            ),
        ));
    }
    let tree = &state.progress.tree;
    if !repository.has_tree(tree)? {
        let problem = format!("the repository no longer has the tree of run {id}");
        return Err(Error::usage(problem, format!("try `karajan diff {id} | git apply`")));
    }
    let files = repository.apply(&state.start.base, tree).map_err(|error| match error.kind {
        ErrorKind::Conflict if is_accepted => {
            error.hint(format!("commit your work, then `git merge {}`", state.branch()))
        }
        ErrorKind::Conflict => {
            error.hint(format!("commit your work, then `karajan diff {id} | git apply --3way`"))
        }
        _ => error,
    })?;
    let differences = repository.differences(tree, &repository.working_tree()?)?;
    let is_tested =
        is_accepted && differences.iter().all(|it| it.path.ends_with(config::FILE_NAME));
    if output.json {
        return ui::print_json(
            &json!({"run": id, "files_changed": files, "is_tested_tree": is_tested}),
        );
    }
    describe(files, is_tested).print();
    Ok(())
}

fn describe(files: usize, is_tested: bool) -> Page {
    let mut page = Page::default();
    let done = match files {
        0 => "Your checkout has this change already.".to_owned(),
        _ => format!(
            "Changed {} in your checkout. Nothing is committed.",
            text::count(files, "file")
        ),
    };
    page.marked(Mark::Good, done);
    if !is_tested {
        page.marked(Mark::Weak, "Your checkout is not a tree that passed the gates.")
            .suggestion("karajan verify", "judge it as it is now");
    }
    page
}
