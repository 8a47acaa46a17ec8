//! Decides which values are secret, from their names and their looks.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

use super::pairs::{Pair, bare_token, is_data, pairs_in};
use super::patterns::{Evidence, PRIVATE_KEY};
use crate::sandbox::credentials;
use crate::text::names::{has_extension, is_listed};

/// A secret value, and the name of the variable that holds it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SecretValue {
    pub name: String,
    pub text: String,
    /// For a password that could be any word: it is only known for one right after this word.
    pub only_after: Option<String>,
    /// The copied file that holds it, or `None` for the environment.
    pub file: Option<String>,
}

/// What a name says about its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Naming {
    Secret,
    /// Such as `key`, which a cache has too.
    Ambiguous,
    Silent,
    /// It is public, or only describes a secret, as `TOKEN_URL` does.
    Harmless,
}

const SECRET_WORDS: &str = "apikey credential credentials pass passcode passphrase passwd password \
                            passwords pepper pw pwd salt secret secretkey secrets";
const SECRET_ENDINGS: &str = "apikey authtoken dbpass passwd password secret";
const AMBIGUOUS_WORDS: &str =
    "auth authorization bearer cookie key keys pat signature token tokens";
/// Before `key` or `token`, these make it a credential.
const QUALIFIERS: &str = "access account admin api app auth bot client encryption license master \
                          private refresh secret service signing";
/// Words at the end of a name that only tell its variants apart.
const VARIANTS: &str = "b64 base base64 dev development live local new old prod production staging \
                        test value";
const DESCRIPTIONS: &str = "address algorithm arn branch bucket checksum commit database db digest \
                            dir domain email endpoint etag file fingerprint guid hash header host \
                            hostname id ids image integrity issuer length model name path prefix \
                            project ref region release rev revision sha sha1 sha256 sid tag tenant \
                            type uri url user username uuid version";
/// What defaults and placeholders are made of.
const STOCK_WORDS: &str = "a admin api app change changeit db default demo dev development disabled \
                           dummy enabled example fake false guest here key local localhost me minio \
                           mongo my mysql none not null optional pass passwd password placeholder \
                           postgres postgresql rabbitmq redacted redis replace required root sample \
                           secret set test testing this todo token true undefined unset user";
/// Words in the path of a file of settings.
const SETTINGS_WORDS: &str = "application appsettings auth cfg conf config configuration credential \
                              credentials env envrc environment ini key keys local npmrc properties \
                              secret secrets settings tfvars token tokens toml vars";
/// A file that is not one of settings, and gives a name more values than this, holds records.
const MOST_REPEATS: usize = 3;

/// The user and the password of a URL, or else the token that stands for both.
static USER_INFO: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"://([^ \n/:@"']*)(?::([^ \n"']+))?@"#).ok());
/// A parameter of a URL or a connection string.
static PARAMETER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?:^|[?&; ])([0-9A-Za-z_-]+)=([^ \n&;"']+)"#).ok());

/// `path` is from the repository's root, and `text` is decoded.
pub fn values_in_file(path: &Path, text: &str, code_extensions: &str) -> Vec<SecretValue> {
    let path_words = words(&path.to_string_lossy());
    let is_settings = !is_data(path) && path_words.iter().any(|it| is_listed(SETTINGS_WORDS, it));
    let pairs = pairs_in(path, text, code_extensions);
    let mut counts = HashMap::new();
    pairs.iter().for_each(|pair| *counts.entry(&pair.name).or_insert(0) += 1);
    let is_record = |pair: &Pair| !is_settings && counts.get(&pair.name) > Some(&MOST_REPEATS);
    let settings = pairs.iter().filter(|pair| !is_record(pair));
    let mut values: Vec<_> = settings.flat_map(|pair| values_in(pair, is_settings)).collect();
    values.extend(bare_token(path, text).iter().flat_map(|it| values_in(it, !is_data(path))));
    for (range, pattern) in super::find_patterns(text) {
        let found = &text[range];
        let name = pairs.iter().find(|pair| pair.value.contains(found)).map(|pair| &pair.name);
        let name = name.map_or(pattern.description, String::as_str);
        if pattern.rule == PRIVATE_KEY {
            // Line by line, since a key is wrapped and quoted in many ways.
            let found = found.replace("\\n", "\n").replace("\\r", "\n");
            let lines = found.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c));
            values.extend(lines.filter(|it| it.len() >= 24).map(|it| anywhere(name, it)));
        } else if pattern.evidence == Evidence::Form || is_settings {
            values.push(anywhere(name, found));
        }
    }
    values
}

/// The credentials in one variable of the environment.
pub fn values_in_variable(name: &str, value: &str) -> Vec<SecretValue> {
    if credentials::is_credential(name) {
        return values_in_credential(name, value);
    }
    // The environment is full of ids that look random, so a name has to speak for its value.
    let mut values = values_in(&Pair::new(name, value), naming(name, true) != Naming::Silent);
    values.retain(|value| value.only_after.is_none());
    values
}

/// The same for a variable that is known to hold a credential, which may be a whole file of them.
pub fn values_in_credential(name: &str, value: &str) -> Vec<SecretValue> {
    if value.trim_start().starts_with(['{', '-']) && value.contains(['"', '\n']) {
        return values_in_file(Path::new("credentials"), value, "");
    }
    let named = |it: SecretValue| SecretValue {
        name: name.into(),
        only_after: it.only_after.map(|word| if word == "secret" { name.into() } else { word }),
        ..it
    };
    values_in(&Pair::new("secret", value), true).into_iter().map(named).collect()
}

fn values_in(Pair { name, value }: &Pair, is_settings: bool) -> Vec<SecretValue> {
    let is_url = value.contains("://");
    let mut values = if is_url { values_in_url(name, value) } else { Vec::new() };
    let parameters = PARAMETER.iter().filter(|_| value.contains('='));
    for groups in parameters.flat_map(|it| it.captures_iter(value)) {
        let [key, part] = groups.extract().1;
        values.extend(judge(key, part, false).map(|it| SecretValue { name: name.clone(), ..it }));
    }
    if !is_url && !value.contains("-----BEGIN") {
        let value = ["Bearer ", "Basic "].iter().fold(&**value, |it, by| it.trim_start_matches(by));
        values.extend(value.lines().filter_map(|line| judge(name, line.trim(), is_settings)));
    }
    values
}

fn values_in_url(name: &str, url: &str) -> Vec<SecretValue> {
    let mut values = Vec::new();
    for groups in USER_INFO.iter().flat_map(|it| it.captures_iter(url)) {
        let [user, password] = [1, 2].map(|index| groups.get(index).map_or("", |it| it.as_str()));
        values.extend(has_random_run(user, 20).then(|| anywhere(name, user)));
        // `host:8080/@scope` has a port and a path.
        let is_port = password.split_once('/').is_some_and(|(it, _)| it.parse::<u16>().is_ok());
        if is_port || password == user {
            continue;
        }
        for spelling in [password.into(), percent_decode_str(password).decode_utf8_lossy()] {
            values.extend(judge("password", &spelling, true).map(|it| SecretValue {
                name: name.into(),
                only_after: it.only_after.map(|_| format!("{user}:")),
                ..it
            }));
        }
    }
    if name.to_lowercase().contains("hook") {
        let last = url.rsplit('/').next().filter(|it| has_random_run(it, 16));
        values.extend(last.map(|it| anywhere(name, it)));
    }
    values
}

fn judge(name: &str, value: &str, is_settings: bool) -> Option<SecretValue> {
    if value.len() < 6 {
        return None;
    }
    let has_spaces = value.contains(char::is_whitespace);
    let is_random = |length| !has_spaces && !is_file(value) && has_random_run(value, length);
    let is_token = value.chars().all(|c| c.is_ascii_alphanumeric() || "+/=_-:".contains(c));
    match naming(name, is_settings) {
        Naming::Secret | Naming::Ambiguous if is_random(12) => Some(anywhere(name, value)),
        Naming::Silent if is_settings && is_token && is_random(20) => Some(anywhere(name, value)),
        Naming::Secret if (is_settings || !has_spaces) && !is_stand_in(value) => {
            let only_after = (!is_distinctive(value)).then(|| name.to_owned());
            Some(SecretValue { only_after, ..anywhere(name, value) })
        }
        _ => None,
    }
}

fn anywhere(name: &str, text: &str) -> SecretValue {
    SecretValue { name: name.into(), text: text.into(), only_after: None, file: None }
}

fn naming(name: &str, is_settings: bool) -> Naming {
    let mut words = words(name);
    let is_variant = |word: &mut String| is_listed(VARIANTS, word) || word.parse::<u32>().is_ok();
    while words.len() > 1 && words.pop_if(is_variant).is_some() {}
    let has = |list: &str| words.iter().any(|word| is_listed(list, word));
    let Some(last) = words.last().map(|it| it.trim_end_matches(|c: char| c.is_ascii_digit()))
    else {
        return Naming::Silent;
    };
    if is_listed(SECRET_WORDS, last) || SECRET_ENDINGS.split(' ').any(|it| last.ends_with(it)) {
        Naming::Secret
    } else if is_listed(DESCRIPTIONS, last)
        || (has("pub pubkey public publishable site") && !has("private secret"))
    {
        Naming::Harmless
    } else if (is_listed("key token", last) && has(QUALIFIERS)) || (last == "token" && is_settings)
    {
        Naming::Secret
    } else if has(SECRET_WORDS) || has(AMBIGUOUS_WORDS) {
        Naming::Ambiguous
    } else {
        Naming::Silent
    }
}

/// The words of a name or a path in lower case, whichever way they are joined.
pub fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut is_after_lower) = (String::new(), false);
    for c in name.chars() {
        spaced.extend((is_after_lower && c.is_ascii_uppercase()).then_some(' '));
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        is_after_lower = c.is_ascii_lowercase();
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// Whether the value has at least `length` letters and digits in a row that no person chose.
pub fn has_random_run(value: &str, length: usize) -> bool {
    let is_random = |run: &str| {
        let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
        let pairs = run.as_bytes().iter().zip(run.as_bytes().iter().skip(1));
        let switches = pairs.filter(|(a, b)| kind(a) != kind(b)).count();
        if run.bytes().all(|it| it.is_ascii_hexdigit()) {
            switches >= 2
        } else if run.bytes().any(|it| it.is_ascii_digit()) {
            switches * 4 >= run.len()
        } else {
            switches * 5 >= run.len() * 2
        }
    };
    let mut runs = value.split(|c: char| !c.is_ascii_alphanumeric() && c != '+');
    runs.any(|run| run.len() >= length && is_random(run))
}

fn is_file(value: &str) -> bool {
    has_extension(value, "crt csv jks json key p12 pem pfx sock txt yaml yml")
        || ["./", "../", "~/", "/home/", "/Users/", "/tmp/", "/var/", "/run/"]
            .iter()
            .any(|start| value.starts_with(start))
        // `PWD` is named like a password, and a CI job's folder looks random.
        || (value.starts_with('/') && Path::new(value).exists())
}

/// Whether the value is a default, a placeholder, or says where the real one is.
fn is_stand_in(value: &str) -> bool {
    let lower = value.to_lowercase();
    let is_variable = |it: &str| it.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let letters: String = lower.chars().filter(char::is_ascii_alphabetic).collect();
    let digits: String = lower.chars().filter(char::is_ascii_digit).collect();
    let is_plain = lower.chars().all(|c| c.is_ascii_alphanumeric() || "-_ .*".contains(c));
    is_file(value)
        || ["/", "${", "$(", "{{", "%(", "your"].iter().any(|start| lower.starts_with(start))
        || (value.starts_with(['<', '[']) && value.ends_with(['>', ']']))
        || value.strip_prefix('$').is_some_and(is_variable)
        || lower.contains("xxxx")
        || (is_plain && "1234567890".starts_with(&digits) && is_made_of_stock_words(&letters, 3))
}

fn is_made_of_stock_words(letters: &str, most: usize) -> bool {
    let mut rests = STOCK_WORDS.split(' ').filter_map(|word| letters.strip_prefix(word));
    letters.is_empty() || (most > 0 && rests.any(|rest| is_made_of_stock_words(rest, most - 1)))
}

/// Whether nobody would write this text but to give the password.
fn is_distinctive(value: &str) -> bool {
    let is_unlike_a_word = |c: char| !c.is_alphabetic() && !"-_. ".contains(c);
    let is_mixed = value.contains(char::is_alphabetic) && value.contains(is_unlike_a_word);
    // A password that is also the user's name is in every path.
    let folders = [std::env::home_dir(), std::env::current_dir().ok()];
    (value.len() >= 20 || (value.len() >= 8 && is_mixed))
        && !folders.iter().flatten().any(|folder| folder.to_string_lossy().contains(value))
}
