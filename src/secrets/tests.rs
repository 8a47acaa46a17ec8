//! What is taken for a secret, and what is not.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::samples::fill;
use super::*;

/// The secrets in a text that begins on line 10.
fn scan_text(text: &str) -> Vec<Secret> {
    secrets_on(&Vec::from_iter((10..).zip(text.lines())))
}

const SAMPLES: &[(&str, &str)] = &[
    ("private-key", "-----BEGIN RSA PRIVATE KEY-----\n{m64}\n{m64}\n-----END RSA PRIVATE KEY-----"),
    (
        "private-key",
        r#""key": "-----BEGIN PRIVATE KEY-----\n{m64}\n{m24}==\n-----END PRIVATE KEY-----""#,
    ),
    ("aws-access-key", "id = 'AKIA{A16}'"),
    ("aws-secret-key", "aws_secret_access_key = {m40}"),
    ("github-token", "ghp_{m36}"),
    ("gitlab-token", "glpat-{m20}"),
    ("anthropic-key", "sk-ant-api03-{m90}"),
    ("openai-key", "sk-proj-{m60}"),
    ("google-key", "AIza{m35}"),
    ("google-key", "'AIza{m34}-'"),
    ("slack-token", "xoxb-{d12}-{d12}-{m24}"),
    ("slack-webhook", "https://hooks.slack.com/services/T{A8}/B{A8}/{m24}"),
    ("stripe-key", "sk_live_{m24}"),
    ("npm-token", "npm_{m36}"),
    ("pypi-token", "pypi-AgE{m80}"),
    ("hugging-face-token", "hf_{m34}"),
    ("sendgrid-key", "SG.{m22}.{m43}"),
    ("sonar-token", "squ_{h40}"),
    ("digitalocean-token", "dop_v1_{h64}"),
    ("docker-token", "dckr_pat_{m27}"),
    ("azure-key", "AccountKey={m86}=="),
    ("json-web-token", "eyJ{m20}.eyJ{m30}.{m43}"),
    ("url-password", "postgres://app:{m24}@db.internal/app"),
    ("authorization-header", "Authorization: Bearer {m40}"),
    ("assigned-secret", "const API_KEY: &str = \"{m32}\";"),
    ("assigned-secret", "signingKey: '{m32}'"),
    ("assigned-secret", "DB_PASSWORD={m24}"),
    ("assigned-secret", "PUBLIC_API_SECRET={m24}"),
    ("assigned-secret", "public string token = \"{m32}\""),
    ("assigned-secret", "republicToken: '{m32}'"),
    ("github-token", "publicToken = 'ghp_{m36}'"),
];

#[test]
fn each_kind_is_found_once_on_its_line_and_never_shown() {
    for (rule, template) in SAMPLES {
        let (text, secret) = fill(template);
        let findings = scan_text(&format!("first\n{text}\nlast"));
        let found: Vec<_> = findings.iter().map(|it| it.rule).collect();
        assert_eq!(found, [*rule], "{text}");
        assert!(matches!(findings[0].line, Some(11 | 12)), "{text}");
        assert!(
            !format!("{findings:?}").contains(&secret) && !redact(&text).contains(&secret),
            "{text}"
        );
    }
    assert!(PATTERNS.iter().all(|pattern| SAMPLES.iter().any(|(rule, _)| *rule == pattern.rule)));
}

#[test]
fn what_only_resembles_a_secret_raises_no_alarm() {
    for template in [
        "password = os.environ['DATABASE_PASSWORD']",
        "token = \"access_token_for_user_2\"",
        "SECRET_KEY=change-me-in-production",
        "postgres://postgres:postgres1234@localhost/db",
        "id = 'AKIA{A9}EXAMPLE'",
        "header = '-----BEGIN PRIVATE KEY-----'",
        "\"integrity\": \"sha512-{m86}==\"",
        "<assemblyIdentity publicKeyToken=\"4c9e1d7a03b6f258\" />",
        "NEXT_PUBLIC_MAP_TOKEN={m32}",
        "publishableApiKey: '{m32}'",
        "checksum = \"{h64}\"",
        "class=\"task-{m48}\"",
    ] {
        let text = fill(template).0;
        assert!(scan_text(&text).is_empty(), "{text}");
    }
}

#[test]
fn a_secret_on_the_edge_of_a_piece_is_found_once_and_whole() {
    let secret = fill("password = '{m32}'").0;
    let expected = secrets_in(&mut secret.as_bytes()).unwrap().remove(0).id;
    // The ends of a piece, and of the part of it that is searched before the next is read.
    for edge in [1 << 20, (1 << 20) - (16 << 10)] {
        for lines in [edge - 20, edge - 5] {
            let text = format!("{}{secret}{}", "\n".repeat(lines), " ".repeat(20 << 10));
            let found = secrets_in(&mut text.as_bytes()).unwrap().into_iter();
            let found: Vec<_> = found.map(|it| (it.id, it.line)).collect();
            assert_eq!(found, [(expected.clone(), Some(lines as u64 + 1))]);
        }
    }
}

#[test]
fn a_binary_file_is_searched_for_known_forms() {
    let text = fill("\0password = '{m32}' ghp_{m36}\0").0;
    let found = secrets_in(&mut text.as_bytes()).unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(|it| (it.rule, it.line))), [("github-token", None)]);
}

#[test]
fn the_id_of_a_secret_never_changes() {
    assert_eq!(id_of("a"), "id:e40c292c");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_secret_is_hidden_whatever_surrounds_it(
        before in ".{0,20}",
        after in ".{0,20}",
        sample in prop::sample::select(SAMPLES),
    ) {
        let (text, secret) = fill(sample.1);
        let surrounded = format!("{before} {text}\n{after}");
        prop_assert!(!redact(&surrounded).contains(&secret));
        // Other text right beside it may spoil its form, but causes no panic.
        scan_text(&format!("{before}{text}{after}"));
    }
}
