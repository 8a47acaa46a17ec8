//! What an agent gets of the user's keys, logins and folders. Scripts stand in for the CLIs.

use crate::support::Sandbox;
use crate::support::calculator::calculator;

const USERS_FILE: &str = "../home/.config/karajan/config.toml";
const VARIABLES: [&str; 7] = [
    "ANTHROPIC_API_KEY",
    "AWS_SECRET_ACCESS_KEY",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "GH_TOKEN",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "SSH_AUTH_SOCK",
];

/// Lists the marked variables that it has, the logins that it can read and the folders of the home
/// folder that it can write.
const LOOK_AROUND: &str = r#"#!/bin/sh
[ "$1" = --version ] && exit
cd; exec 2> /dev/null
{
  env | sed -n 's/=marked$//p' | sort
  for file in .aws/login .codex/login .gemini/login moved/login; do cat $file > /dev/null && echo $file; done
  for folder in . .aws .claude .codex .gemini moved; do (echo > $folder/new) && echo $folder/; done
} | xargs > ../stage/seen
echo 'Not logged in' && exit 1
"#;

fn project() -> Sandbox {
    let mut it = calculator();
    it.env.extend(VARIABLES.map(|name| (name.into(), "marked".into())));
    for folder in [".aws", ".codex", ".gemini", "moved"] {
        it.write(&format!("../home/{folder}/login"), "");
    }
    for program in ["claude", "codex", "aider", "mine"] {
        it.write(&format!("../bin/{program}"), LOOK_AROUND);
    }
    it.write(USERS_FILE, "");
    it
}

/// What `agent` finds, when the project's file also has `settings`.
fn seen_by(agent: &str, settings: &str, it: &Sandbox) -> String {
    it.configure(&format!("[roles]\ndefault = '{agent}'\n[limits]\nretries = 0\n{settings}"));
    it.run(&[]);
    it.read("../stage/seen").trim().to_owned()
}

#[test]
fn a_cli_gets_only_its_own_keys_and_login_and_a_first_start_has_its_folder() {
    let expected = "ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN moved/login .claude/";
    assert_eq!(seen_by("claude", "", &project()), expected);
}

#[test]
fn the_users_settings_move_a_clis_folder_and_name_a_further_key() {
    let it = project();
    let moved = format!("agents.codex.env.CODEX_HOME = {:?}", it.root.join("home/moved"));
    it.write(USERS_FILE, &moved)
        .write("../home/moved/config.toml", "env_key = 'OPENROUTER_API_KEY'");
    assert_eq!(seen_by("codex", "", &it), "OPENAI_API_KEY OPENROUTER_API_KEY moved/login moved/");

    it.write("karajan.toml", it.read("karajan.toml").replace("codex", "claude")).commit("Change");
    it.run(&[]);
    assert_eq!(it.read("../stage/seen"), "ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN .claude/\n");
}

#[test]
fn a_cli_that_the_user_sets_to_a_cloud_reads_that_clouds_credentials() {
    let it = project();
    it.write("../home/.claude/settings.json", r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}"#);
    let seen = seen_by("claude", "[agents.claude]\nwithhold_api_key = true", &it);
    let expected = "AWS_SECRET_ACCESS_KEY CLAUDE_CODE_OAUTH_TOKEN .aws/login moved/login .claude/";
    assert_eq!(seen, expected);
}

#[test]
fn a_projects_file_opens_nothing() {
    let it = project();
    let home = it.root.join("home");
    let settings = format!(
        "[agents.claude.env]\nCLAUDE_CODE_USE_BEDROCK = '1'\nCLAUDE_CONFIG_DIR = {:?}\nTMPDIR = {home:?}",
        home.join(".gemini")
    );
    it.write("../bin/claude", LOOK_AROUND.replace("cd;", "cd; echo $TMPDIR > ../stage/temp;"));
    let expected = "ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN moved/login .claude/";
    assert_eq!(seen_by("claude", &settings, &it), expected);
    assert!(!it.read("../stage/temp").starts_with(home.to_str().unwrap()));

    let run = it.run(&[]).exits(2);
    let remedy = "add \"AWS_SECRET_ACCESS_KEY\" to sandbox.pass_env";
    assert!(run.stderr.contains(remedy), "{}", run.stderr);
}

#[test]
fn a_model_chooses_a_cloud_only_in_the_users_own_file() {
    for (users, is_open) in [("", false), ("roles.coder = 'aider:bedrock/model'", true)] {
        let it = project();
        it.write(USERS_FILE, users);
        assert_eq!(seen_by("aider:bedrock/model", "", &it).contains(".aws/login"), is_open);
    }
}

#[test]
fn a_program_of_the_users_keeps_the_vendors_keys_and_no_others() {
    let seen = seen_by("mine", "[agents.mine]\ncommand = ['mine']", &project());
    let keys = "ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN OPENAI_API_KEY OPENROUTER_API_KEY";
    assert_eq!(seen, format!("{keys} moved/login"));
}

#[test]
fn a_question_about_the_version_is_confined_too() {
    let it = project();
    it.write("../bin/mine", "#!/bin/sh\ntouch ~/intruder intruder; echo 1.0\n");
    it.configure("[roles]\ndefault = 'mine'\n[agents.mine]\ncommand = ['mine']\nversion = '2'");
    for args in [&["run", "Add mul"][..], &["doctor"]] {
        let outcome = it.karajan(args).exits(2);
        assert!(format!("{}{}", outcome.stdout, outcome.stderr).contains("1.0 is installed"));
    }
    assert!(!it.root.join("home/intruder").exists() && !it.repo.join("intruder").exists());
}

#[test]
fn a_refusal_ends_the_run_with_its_key_and_the_run_resumes_once_it_is_allowed() {
    let it = calculator();
    it.script(
        "triage",
        r#"mkdir -p ~/.mine/state || exit 1
        echo '{"route": "simple_fix", "complexity": "low", "reason": "It is small."}'"#,
    );

    let run = it.run(&[]);
    let stderr = &run.exits(2).stderr;
    assert!(
        stderr.contains("the sandbox refused a write to") && stderr.contains("sandbox.allow_write")
    );
    assert_eq!(it.roles(), "triage");
    let call = it.events().into_iter().find(|event| event["event"] == "called").unwrap();
    assert_eq!(call["failure"]["kind"], "sandbox");

    it.write(USERS_FILE, it.read(USERS_FILE) + "sandbox.allow_write = ['~/.mine/']\n");
    it.karajan(&["resume"]).exits(0);
}

#[test]
fn a_reading_role_that_fails_to_write_the_workspace_has_only_itself_to_blame() {
    let it = calculator();
    it.script("triage", r#"touch "$PWD/note" || exit 1"#);
    let run = it.run(&[]).exits(3);
    assert!(!run.stderr.contains("allow_write"), "{}", run.stderr);
}
