//! The `[hooks]` settings. A hook runs outside the sandbox, so only the user's own file can set one.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use super::{Config, HumanDuration};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// The `[hooks]` table: commands of your own that Karajan runs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct HookSettings {
    /// A shell command that runs outside the sandbox whenever a run stops, with `status --json` on
    /// its stdin. `""` turns it off.
    pub on_stop: Option<String>,
    /// How long a hook may take, apart from any run that it starts or resumes. 30 seconds by default.
    timeout: Option<HumanDuration>,
}

impl HookSettings {
    /// The hooks that the user's own file gives for `project`. Of the entries under `[projects]`,
    /// the nearest one that sets a key has the last word.
    pub(super) fn of_user(config: &Config, project: Option<&Path>) -> Self {
        let entries = config.entries_for(project).map(|entry| entry.hooks.clone());
        entries.fold(config.hooks.clone(), |outer, own| Self {
            on_stop: own.on_stop.or(outer.on_stop),
            timeout: own.timeout.or(outer.timeout),
        })
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(DEFAULT_TIMEOUT, |it| it.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_entry_for_a_project_replaces_the_general_hook() {
        let user = "hooks = { on_stop = 'all', timeout = '1s' }\n\
                    projects.'/usr'.hooks.on_stop = 'outer'\n\
                    projects.'/usr/bin'.hooks.on_stop = 'inner'";
        let config = toml::from_str(user).unwrap();
        for (project, command) in [("/dev", "all"), ("/usr/lib", "outer"), ("/usr/bin/a", "inner")]
        {
            let hooks = HookSettings::of_user(&config, Some(Path::new(project)));
            assert_eq!((hooks.on_stop.as_deref(), hooks.timeout().as_secs()), (Some(command), 1));
        }
    }
}
