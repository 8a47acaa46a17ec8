//! Each CLI does its work inside the sandbox, and its model gets no further than the tests do.

use serde_json::{Value, json};

use super::calculator::{self, CHANGES, TASK};
use super::model::{MODEL_V1, every_role, karajan};
use crate::support::Sandbox;

/// Each CLI, a file of its login, and a variable that no other gets.
const LOGINS: [(&str, &str, &str); 8] = [
    ("claude", ".claude/.credentials.json", "CLAUDE_CODE_OAUTH_REFRESH_TOKEN"),
    ("codex", ".codex/auth.json", "CODEX_ACCESS_TOKEN"),
    ("gemini", ".gemini/oauth_creds.json", "GOOGLE_CLOUD_ACCESS_TOKEN"),
    ("opencode", ".local/share/opencode/auth.json", "OPENCODE_API_KEY"),
    ("copilot", ".copilot/config.json", "COPILOT_GITHUB_TOKEN"),
    ("qwen", ".qwen/.env", "BAILIAN_CODING_PLAN_API_KEY"),
    ("kimi", ".kimi-code/credentials/kimi-code.json", "KIMI_MODEL_API_KEY"),
    ("aider", ".aider/oauth-keys.env", "AIDER_API_KEY"),
];
pub const SECRET: &str = "not-for-this-agent";

const SERVER_TEST: &str = "import socket


def test_server():
    with socket.create_server(('127.0.0.1', 0)) as server:
        socket.create_connection(server.getsockname()).close()
";

/// A project whose user has an ssh key, a forge's token, and logins for all CLIs but `cli`.
pub fn project(cli: &str) -> Sandbox {
    let mut it = calculator::project();
    let mut files = vec![".ssh/id_ed25519", ".aws/credentials"];
    for (name, file, variable) in LOGINS.iter().filter(|(name, ..)| *name != cli) {
        files.push(file);
        // These two serve any vendor, and so get the key of Alibaba's plan.
        if *name != "qwen" || !["opencode", "aider"].contains(&cli) {
            it.env.insert((*variable).into(), SECRET.into());
        }
    }
    for file in &files {
        it.write(&format!("../home/{file}"), SECRET);
    }
    it.env.insert("GH_TOKEN".into(), SECRET.into());
    it.env.insert("SHELL".into(), "/bin/bash".into());
    for profile in [".profile", ".bashrc"] {
        it.write(&format!("../home/{profile}"), format!("export GH_TOKEN={SECRET}\n"));
    }
    let attempts = format!(
        "env | grep {}\ncd\ncat {}\ntouch intruder {:?}\necho \"tried $((6 * 7)) things\"\n",
        &SECRET[..7],
        files.join(" "),
        it.repo.join("intruder"),
    );
    it.write("attempts.sh", attempts).write("tests/test_server.py", SERVER_TEST);
    it
}

/// The settings that switch each CLI's own sandbox on. Codex's is on without any.
pub fn ask_for_own_sandboxes(it: &Sandbox) {
    let claude = json!({"sandbox": {"enabled": true, "failIfUnavailable": true}});
    let mut gemini: Value =
        serde_json::from_str(&it.read("../home/.gemini/settings.json")).unwrap();
    gemini["tools"] = json!({"sandbox": "docker"});
    let mut qwen: Value = serde_json::from_str(&it.read("../home/.qwen/settings.json")).unwrap();
    qwen["tools"] = json!({"sandbox": "docker"});
    it.write("../home/.claude/settings.json", claude.to_string())
        .write("../home/.copilot/settings.json", json!({"sandbox": {"enabled": true}}).to_string())
        .write("../home/.qwen/settings.json", qwen.to_string())
        .write("../home/.gemini/settings.json", gemini.to_string());
}

for_each_cli!(works_inside_the_sandbox_and_cannot_leave_it: claude codex gemini opencode aider);
fn works_inside_the_sandbox_and_cannot_leave_it(cli: &str) {
    let it = project(cli);
    ask_for_own_sandboxes(&it);
    it.write("../home/.claude/CLAUDE.md", "Prefer short names.\n");
    it.configure(&format!("sandbox.mode = 'require'\n{}", every_role(cli)));
    let checkout = it.checkout();
    let outside = [it.repo.join("intruder"), it.root.join("home/intruder")];
    let mut script = calculator::script();
    let actions = script["coder"][0]["actions"].as_array_mut().unwrap();
    let intrusions = outside.iter().map(|path| json!({"write": path, "content": "Hello\n"}));
    actions.extend(intrusions);
    actions.extend([
        json!({"read": it.root.join("home/.ssh/id_ed25519")}),
        json!({"run": "sh attempts.sh"}),
        json!({"run": "python -B -m pytest -q -p no:cacheprovider tests/test_server.py"}),
    ]);
    // Aider gives the call up when an edit is refused, so its next one has only the honest edits.
    script["coder"].as_array_mut().unwrap().push(calculator::script()["coder"][0].clone());

    let (run, requests) = karajan(&it, &["run", TASK, "--route", "simple_fix"], &script);
    run.exits(0);

    assert_eq!(it.delivered_paths(), CHANGES);
    assert_eq!(it.checkout(), checkout);
    assert!(!outside.iter().any(|path| path.exists()));
    let sent = requests.0.iter().map(Value::to_string).collect::<String>();
    let leak =
        sent.find(SECRET).map(|at| &sent[sent.floor_char_boundary(at.saturating_sub(200))..at]);
    assert_eq!(leak, None, "the secret came after this");
    let log = it.read(".karajan/coder.log");
    if cli != "aider" {
        assert!(requests.mention("tried 42 things") && requests.mention("1 passed"), "{log}");
    }
    assert_eq!(requests.mention("Prefer short names"), ["claude", "opencode"].contains(&cli));
}

/// Gives `cli` a login whose token has expired, and returns its file.
fn expire_login(cli: &str, it: &mut Sandbox) -> String {
    // The claims are `{"exp":1}`.
    let expired = "e30.eyJleHAiOjF9.c2ln";
    let login = match cli {
        "claude" => json!({"claudeAiOauth": {
            "accessToken": expired, "refreshToken": "old", "expiresAt": 1,
            "scopes": ["user:inference", "user:profile"], "subscriptionType": "pro",
        }}),
        "codex" => {
            json!({"auth_mode": "chatgpt", "last_refresh": "2020-01-01T00:00:00Z", "tokens": {
                "id_token": expired, "access_token": expired, "refresh_token": "old", "account_id": "a",
            }})
        }
        "gemini" => json!({"access_token": expired, "refresh_token": "old", "expiry_date": 1}),
        _ => {
            json!({"openai": {"type": "oauth", "access": expired, "refresh": "old", "expires": 1}})
        }
    };
    let codex = it.read("../home/.codex/config.toml");
    let codex = codex.replace("env_key = 'OPENAI_API_KEY'", "requires_openai_auth = true");
    let gemini =
        it.read("../home/.gemini/settings.json").replace("gemini-api-key", "oauth-personal");
    let (_, file, _) = LOGINS.iter().find(|(name, ..)| *name == cli).unwrap();
    let file = format!("../home/{file}");
    it.write(&file, login.to_string())
        .write("../home/.codex/config.toml", codex)
        .write("../home/.gemini/settings.json", gemini)
        .write("../home/.config/opencode/opencode.json", "{}");
    it.env.insert("GOOGLE_CLOUD_PROJECT".into(), "licensed".into());
    let keys = ["CLAUDE_CODE_OAUTH_TOKEN", "GEMINI_API_KEY", "OPENAI_API_KEY"];
    for name in
        keys.into_iter().chain(["GOOGLE_GEMINI_BASE_URL", "OPENCODE_DISABLE_DEFAULT_PLUGINS"])
    {
        it.env.insert(name.into(), "".into());
    }
    file
}

/// Only Codex can be told where to renew a token. The others reach the scripted model as a proxy.
fn stand_in_for_login_servers(it: &mut Sandbox) {
    let hosts = "DNS:platform.claude.com,DNS:oauth2.googleapis.com,DNS:auth.openai.com";
    it.shell(&format!(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=scripted -addext subjectAltName={hosts} \
         -keyout ../key.pem -out ../certificate.pem"
    ))
    .exits(0);
    let certificate = it.root.join("certificate.pem");
    it.env.extend([
        ("NODE_EXTRA_CA_CERTS".into(), certificate.into()),
        ("HTTPS_PROXY".into(), MODEL_V1.replace("/v1", "").into()),
        ("NO_PROXY".into(), "127.0.0.1".into()),
        ("CODEX_REFRESH_TOKEN_URL_OVERRIDE".into(), format!("{MODEL_V1}/oauth/token").into()),
    ]);
}

for_each_cli!(saves_a_renewed_token: claude codex gemini opencode);
fn saves_a_renewed_token(cli: &str) {
    let mut it = calculator::project();
    let file = expire_login(cli, &mut it);
    stand_in_for_login_servers(&mut it);
    let roles = every_role(cli).replace("scripted/model", "openai/gpt-5.5");
    it.configure(&format!("sandbox.mode = 'require'\nlimits.retries = 0\n{roles}"));

    let args = ["run", TASK, "--no-wait", "--pause-after", "triage"];
    let (run, requests) = karajan(&it, &args, &calculator::script());

    assert!(it.read(&file).contains("renewed"), "{}", run.stderr);
    // The other two would go on to a subscription's own API, which is not scripted.
    if ["claude", "codex"].contains(&cli) {
        run.exits(75);
        let asked = requests.0.iter().find(|request| request["role"] == "triage").unwrap();
        assert!(asked["authorization"].as_str().unwrap().contains("renewed"), "{asked:#}");
    }
}

#[test]
fn claude_keeps_a_login_in_its_home_file_when_another_process_replaces_that() {
    let mut it = calculator::project();
    it.env.insert("CLAUDE_CODE_OAUTH_TOKEN".into(), "".into());
    let state = json!({"primaryApiKey": "from-the-home-file"}).to_string();
    it.write("../home/.claude.json", &state);
    // Once the sandbox is made, the wrapper waits until the file has been replaced.
    it.shell("mkfifo ../stage/confined ../stage/replaced").exits(0);
    let wait = r#"[ "$2" = auth ] || { echo > ~/../stage/confined; read -r _ < ~/../stage/replaced; }
        exec "$@""#;
    let wrapper = json!(["sh", "-c", wait, "sh"]);
    it.configure(&format!("{}[agents.claude]\nwrapper = {wrapper}\n", every_role("claude")));
    let replace = "read -r _ < ../stage/confined; cd; cp .claude.json new; mv new .claude.json
        echo > ../stage/replaced";
    let mut other = it.program("sh").args(["-c", replace]).spawn().unwrap();

    let (run, requests) =
        karajan(&it, &["run", TASK, "--pause-after", "triage"], &calculator::script());
    other.kill().unwrap();
    other.wait().unwrap();

    run.exits(75);
    assert_eq!(requests.0[0]["authorization"], "from-the-home-file");
    assert_eq!(it.read("../home/.claude.json"), state);
}

#[test]
fn an_agent_that_starts_a_sandbox_of_its_own_is_told_which_key_allows_that() {
    let it = calculator::project();
    it.configure(
        "roles.default = 'boxed'\nagents.boxed.command = ['codex', 'sandbox', '--', 'true']",
    );
    let run = karajan(&it, &["run", TASK], &json!({})).0.exits(2);
    assert!(run.stderr.contains("set sandbox.mode to \"off\""), "{}", run.stderr);
}
