//! SonarQube and SonarQube Cloud: runs the scanner, then reads the server's analysis of that scan.
//!
//! Start at [`run`]. `sources` makes the copy of the tree that is scanned, `api` is the HTTP
//! client, and `results` turns the server's answers into diagnostics.

mod api;
mod results;
mod sources;

use api::SonarServer;
use results::SonarAnalysis;

use super::{CheckContext, CheckedTree, Diagnostic};
use crate::config::Sonar;
use crate::error::{Error, Result};
use crate::languages::files::Suppression;
use crate::store::Confined;

pub(super) const CHECK: &str = "sonar";
pub(super) const SUPPRESSION: Suppression = Suppression {
    clues: &["nosonar", "@suppresswarnings("],
    pattern: r"(?:#|//|/\*).*?\b(NOSONAR)\b|(@SuppressWarnings\([^)]*\bS\d+[^)]*\))",
};

pub(super) fn validate(settings: &Sonar) -> Result<()> {
    let address = ["https://", "http://"].iter().find_map(|it| settings.url.strip_prefix(it));
    if address.is_none_or(|it| it.is_empty() || it.contains(['@', '?', '#', ' '])) {
        let hint = "give the server's address alone, such as \"https://sonar.example.com\"";
        return Err(Error::usage("quality.sonar.url is not a plain http or https address", hint));
    }
    let values = [("project_key", &settings.project_key), ("command", &settings.command)];
    match values.iter().find(|(_, value)| value.trim().is_empty()) {
        Some((key, _)) => Err(Error::usage(format!("quality.sonar.{key} is empty"), "fill it in")),
        None => Ok(()),
    }
}

/// The token from the variable that the settings name, or `None` if that is unset or blank.
pub(super) fn token(settings: &Sonar) -> Option<String> {
    let token = std::env::var_os(&settings.token_env)?.to_string_lossy().trim().to_owned();
    (!token.is_empty()).then_some(token)
}

/// The project key to scan under. Without a branch it is a key of Karajan's own, since a scan under
/// the project's key would replace the results of the project's main branch.
fn key(settings: &Sonar) -> String {
    match &settings.branch {
        Some(_) => settings.project_key.clone(),
        None => format!("{}-karajan", settings.project_key),
    }
}

/// Scans the tree, waits for the server, and returns its issues, hotspots and failed conditions.
pub(super) fn run(context: &CheckContext, settings: &Sonar) -> Result<Vec<Diagnostic>> {
    let token = &token(settings).unwrap_or_default();
    let key = key(settings);
    let task = scan(context, settings, &key, token)?;
    let server = SonarServer::new(&settings.url, token, context.timeout());
    context.log(&format!("waiting for the server's task {task}"))?;
    let results = SonarAnalysis::of_task(&server, &task, &key, settings.branch.as_deref())?;
    let mut diagnostics = results.issues(&context.files)?;
    diagnostics.extend(results.hotspots()?);
    diagnostics.extend(results.gate(context.tree)?);
    results.confirm_they_are_current()?;
    Ok(diagnostics)
}

/// Runs the scanner, and returns the id of the server's task. An exit code of 0 says only that the
/// scan was uploaded.
fn scan(context: &CheckContext, settings: &Sonar, key: &str, token: &str) -> Result<String> {
    // The default name begins with a dot, and tools skip what lies in a hidden folder.
    let scratch =
        tempfile::TempDir::with_prefix_in("sonar-", context.request.workspace.scratch_parent()?)?;
    let receipt = scratch.path().join("report-task.txt");
    // By default, a server takes for new whatever came after the previous version.
    let suffix = if context.tree == CheckedTree::Base { "" } else { "-changed" };
    // As arguments, these override the project's files, which could name another host.
    let mut properties = vec![
        format!("host.url={}", settings.url),
        format!("projectKey={key}"),
        format!("projectVersion={}{suffix}", context.request.base),
        format!("scanner.metadataFilePath={}", receipt.display()),
        format!("working.directory={}", scratch.path().join("work").display()),
        // The change is not committed yet, and it is not the pull request that a CI job is for.
        "scm.disabled=true".into(),
        "ci.autoconfig.disabled=true".into(),
        "qualitygate.wait=false".into(),
    ];
    properties.extend(settings.organization.iter().map(|it| format!("organization={it}")));
    properties.push(match &settings.branch {
        Some(branch) => format!("branch.name={branch}"),
        None => format!("projectName={key}"),
    });
    let script = format!("{} \"$@\"", settings.command.trim_end());
    let command = sources::shell_in_copy(context, &script, scratch.path())?
        .args(properties.iter().map(|property| format!("-Dsonar.{property}")))
        .env("SONAR_HOST_URL", &settings.url)
        .env("SONAR_TOKEN", token);
    context.run(command)?.expect_code(&[0])?;
    task_in(&Confined::to(scratch.path()).read_text(&receipt).unwrap_or_default(), key)
}

/// Reads the task's id from the scanner's `report-task.txt`. The URLs in that file are never used,
/// so it cannot make Karajan send the token elsewhere.
fn task_in(receipt: &str, key: &str) -> Result<String> {
    let value = |name| {
        let mut pairs = receipt.lines().filter_map(|line| line.split_once('='));
        pairs.find(|(it, _)| *it == name).map(|(_, value)| value.trim())
    };
    match (value("ceTaskId"), value("projectKey")) {
        (None | Some(""), _) => Err(Error::failed("the scanner left no record of an upload")),
        (_, Some(other)) if other != key => {
            Err(Error::failed(format!("the scanner uploaded to `{other}` instead of `{key}`")))
        }
        (Some(task), _) => Ok(task.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_receipt_must_name_a_task_of_this_project() {
        let receipt = "projectKey=a:b\r\nceTaskUrl=http://x/?id=1\r\nceTaskId=AY-1=\r\n";
        assert_eq!(task_in(receipt, "a:b").unwrap(), "AY-1=");
        assert!(task_in(receipt, "other").unwrap_err().message.contains("uploaded to `a:b`"));
        assert!(task_in("", "a:b").is_err());
    }

    #[test]
    fn an_address_with_a_password_is_refused_without_being_quoted() {
        let check = |url: &str| {
            validate(&toml::from_str(&format!("url = '{url}'\nproject_key = 'a'")).unwrap())
        };
        assert!(check("https://example.com/sonar/").is_ok());
        assert!(check("example.com").is_err());
        assert!(!check("https://me:sesame@example.com").unwrap_err().message.contains("sesame"));
    }
}
