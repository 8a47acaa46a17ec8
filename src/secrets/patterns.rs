//! What credentials look like. A pattern is compiled only once a text has one of its clues in it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use self::MatchBasis::{Context, Form};
use super::Secret;
use super::secrecy::words;
use crate::text::globs::is_listed;

/// Why a match is taken for a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MatchBasis {
    /// It has a form that nothing else has, such as a vendor's prefix.
    Form,
    /// It stands where a secret would, and looks random.
    Context,
}

/// A regular expression for one kind of credential.
pub struct Pattern {
    /// The id under which a match is reported.
    pub rule: &'static str,
    pub description: &'static str,
    pub basis: MatchBasis,
    /// Lower-case texts of which every match holds one. They are cheaper to look for than the
    /// pattern.
    clues: &'static [&'static str],
    /// The regular expression. The first group that takes part is the secret; with none, the whole
    /// match is.
    source: &'static str,
    regex: OnceLock<Regex>,
}

const fn pattern(
    basis: MatchBasis,
    rule: &'static str,
    description: &'static str,
    clues: &'static [&'static str],
    source: &'static str,
) -> Pattern {
    Pattern { rule, description, basis, clues, source, regex: OnceLock::new() }
}

#[rustfmt::skip]
pub static PATTERNS: [Pattern; 24] = [
    // Between the lines of a key there may be quotes, escapes, a diff's marks and PEM's headers.
    pattern(Form, PRIVATE_KEY, "a private key", &["private key"], concat!(
        r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----",
        r#"(?:[\s"'`+,\\-]|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment): [ -~]*)*"#,
        r#"([A-Za-z0-9+/]{40,}(?:(?:[\s"'`+,\\-]|\\[rn])+[A-Za-z0-9+/]{16,})*"#,
        r#"=*(?:[\s"'`+,\\A-Za-z0-9/=-]{0,60}?-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----)?)"#,
    )),
    pattern(Form, "aws-access-key", "an AWS access key", &["akia", "asia"], r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    pattern(Form, "aws-secret-key", "an AWS secret key", &["secret_access_key", "secretaccesskey", "aws_secret"],
        r#"(?i:secret_?access_?key|aws_secret(?:_key)?)\\?["']?\s*[:=]\s*\\?["']?([A-Za-z0-9+/]{40})(?:[\s"',;\\]|$)"#),
    pattern(Form, "github-token", "a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,}"),
    pattern(Form, "gitlab-token", "a GitLab token", &["glpat-", "gldt-", "glrt-"], r"gl(?:pat|dt|rt)-[\w-]{20,}"),
    pattern(Form, "anthropic-key", "an Anthropic key", &["sk-ant-"], r"sk-ant-[a-z]+\d\d-[\w-]{32,}"),
    pattern(Form, "openai-key", "an OpenAI key", &["sk-"],
        r"\bsk-(?:(?:proj|svcacct|admin)-[\w-]{40,}|or-v1-[0-9a-f]{64}|[A-Za-z0-9]{48}\b)"),
    pattern(Form, "google-key", "a Google key", &["aiza", "gocspx-"], r"\b(AIza[\w-]{35})(?:\W|$)|GOCSPX-[\w-]{28}"),
    pattern(Form, "slack-token", "a Slack token", &["xox", "xapp-"],
        r"\b(?:xox[abeprs]-\d{8,}|xapp-\d-\w{8,})-[A-Za-z0-9-]{16,}"),
    pattern(Form, "slack-webhook", "a Slack webhook", &["hooks.slack.com"],
        r"hooks\.slack\.com/services/T\w{6,}/B\w{6,}/(\w{20,})"),
    pattern(Form, "stripe-key", "a live Stripe key", &["k_live_"], r"[sr]k_live_[A-Za-z0-9]{20,}"),
    pattern(Form, "npm-token", "an npm token", &["npm_"], r"\bnpm_[A-Za-z0-9]{36}\b"),
    pattern(Form, "pypi-token", "a PyPI token", &["pypi-age"], r"pypi-AgE[\w-]{50,}"),
    pattern(Form, "hugging-face-token", "a Hugging Face token", &["hf_"], r"\bhf_[A-Za-z0-9]{34}\b"),
    pattern(Form, "sendgrid-key", "a SendGrid key", &["sg."], r"\bSG\.[\w-]{22}\.[\w-]{43}"),
    pattern(Form, "sonar-token", "a SonarQube token", &["squ_", "sqa_", "sqp_"], r"sq[uap]_[0-9a-f]{40}"),
    pattern(Form, "digitalocean-token", "a DigitalOcean token", &["_v1_"], r"do[opr]_v1_[0-9a-f]{64}"),
    pattern(Form, "docker-token", "a Docker token", &["dckr_pat_"], r"dckr_pat_[\w-]{27,}"),
    pattern(Form, "azure-key", "an Azure storage key", &["accountkey="], r"AccountKey=([A-Za-z0-9+/]{86}==)"),
    pattern(Context, "json-web-token", "a signed web token", &[".eyj"], r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.([\w-]{40,})"),
    pattern(Context, "url-password", "a password in a URL", &["://"],
        r#"://[\w.%+-]*:([\w%+=!*~.^&-]{10,})@[\w-]+"#),
    pattern(Context, "authorization-header", "a credential in a header", &["bearer "], r"Bearer ([\w+/=.-]{24,})"),
    pattern(Context, ASSIGNED, "a password or key", NAMES, concat!(
        r"(?i:secret|passw(?:or)?d|token|(?:api|access|secret|private|signing)[_-]?key)",
        r#"\\?["']?(?:: ?&?(?:'static )?(?i:str|string))? *(?::=|=>|[:=]) *b?\\?["'`]([\w+/=!@#$%^&*.~-]{16,})\\?["'`]"#,
    )),
    pattern(Context, ASSIGNED, "a password or key", NAMES,
        r"(?m)(?:SECRET|PASSW(?:OR)?D|TOKEN|(?:API|ACCESS|SECRET)_?KEY)(?:=|: )([\w+/=-]{16,})\r?$"),
];

pub const PRIVATE_KEY: &str = "private-key";
const ASSIGNED: &str = "assigned-secret";

/// The clues for a name that is assigned a secret.
const NAMES: &[&str] = &[
    "secret",
    "passw",
    "token",
    "_key",
    "-key",
    "apikey",
    "accesskey",
    "privatekey",
    "signingkey",
];

/// Texts that vendors put in the example keys in their documentation.
const PLACEHOLDERS: &[&str] =
    &["example", "xxxxxx", "00000000", "placeholder", "redacted", "your_", "your-"];

impl Pattern {
    /// Whether the text has one of the pattern's clues.
    pub fn may_be_in(&self, lower_case_text: &str) -> bool {
        self.clues.iter().any(|clue| lower_case_text.contains(clue))
    }

    /// The places of the secrets that match, without placeholders and public keys.
    pub fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        // Without Unicode's classes a pattern compiles much faster, and every match is ASCII.
        let compile = || RegexBuilder::new(self.source).unicode(false).build();
        let regex = self.regex.get_or_init(|| compile().expect("the tests compile every pattern"));
        let secrets = regex.captures_iter(text.as_bytes()).filter_map(|groups| {
            let whole = groups.get(0)?;
            let is_public = self.rule == ASSIGNED && is_public_name(text.as_bytes(), whole.start());
            (!is_public).then(|| groups.iter().skip(1).flatten().next().unwrap_or(whole).range())
        });
        secrets.filter(|range| text.get(range.clone()).is_some_and(|it| self.accepts(it)))
    }

    /// The secret to report for a match of this pattern.
    pub fn secret(&self, id: String) -> Secret {
        let (description, is_by_context) = (self.description.into(), self.basis == Context);
        Secret { id, line: None, rule: self.rule, description, is_by_context }
    }

    /// Whether a match is a real secret rather than an example.
    fn accepts(&self, candidate: &str) -> bool {
        let lower = candidate.to_ascii_lowercase();
        !PLACEHOLDERS.iter().any(|word| lower.contains(word))
            && (self.basis == Form || looks_random(candidate))
    }
}

/// Whether the name whose last word begins at `start` says that its value is for anyone to see, as
/// `publicKeyToken` and `PUBLISHABLE_API_KEY` do. A name with "password" or "secret" in it is never
/// public.
fn is_public_name(text: &[u8], start: usize) -> bool {
    const LONGEST_NAME: usize = 100;
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let (before, after) = text.split_at(start);
    let first = start - before.iter().rev().take(LONGEST_NAME).take_while(is_in_name).count();
    let name = &text[first..start + after.iter().take(LONGEST_NAME).take_while(is_in_name).count()];
    let words = words(&String::from_utf8_lossy(name));
    let has = |list| words.iter().any(|word| is_listed(list, word));
    has("pubkey public publickey publickeytoken publishable")
        && !has("no non not *secret* *passw* *private* *signing*")
}

/// Whether the text looks random. Names and sentences stay with one kind of character for long,
/// while random text keeps switching.
fn looks_random(text: &str) -> bool {
    let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let kinds: Vec<_> =
        text.as_bytes().iter().filter(|it| it.is_ascii_alphanumeric()).map(kind).collect();
    let switches = kinds.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let distinct = text.bytes().collect::<BTreeSet<_>>().len();
    text.contains(|c: char| c.is_ascii_digit()) && distinct >= 10 && switches * 3 >= kinds.len()
}
