//! How one set of written settings differs from another.

use std::collections::BTreeSet;

use toml::{Table, Value};

/// The dotted keys whose values differ. A list counts as one value.
pub(super) fn changed_keys(old: &Table, new: &Table) -> Vec<String> {
    let (names, empty): (BTreeSet<_>, _) = (old.keys().chain(new.keys()).collect(), Table::new());
    let mut changed = Vec::new();
    for name in names.into_iter().filter(|&name| old.get(name) != new.get(name)) {
        let tables = [old, new].map(|it| it.get(name).map_or(Some(&empty), Value::as_table));
        match tables {
            [Some(old), Some(new)] => {
                changed.extend(changed_keys(old, new).iter().map(|key| format!("{name}.{key}")));
            }
            _ => changed.push(name.clone()),
        }
    }
    changed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_is_added_removed_or_edited_is_named_in_full() {
        let old = "tests = { command = 'a', paths = ['x'], waivers = true }\nagents.a.env.K = '1'";
        let new = "tests = { waivers = true, paths = ['x', 'y'] }\nworkspace.setup = 'b'\n[verify]";
        assert_eq!(
            changed_keys(&old.parse().unwrap(), &new.parse().unwrap()),
            ["agents.a.env.K", "tests.command", "tests.paths", "workspace.setup"]
        );
    }
}
