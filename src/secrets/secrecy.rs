//! Decides which values are secret, from their names and their looks.

use std::collections::HashMap;
use std::path::Path;

use percent_encoding::percent_decode_str;
use regex::regex;

use super::pairs::{Pair, bare_token, is_data, pairs_in};
use super::patterns::{MatchBasis, PRIVATE_KEY};
use crate::sandbox::credentials;
use crate::text::globs::{has_extension, is_listed};

/// A secret value, and the name of the variable that holds it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SecretValue {
    pub name: String,
    pub text: String,
    /// If set, the value counts as a secret only right after this word. This is for a password that
    /// could be any word.
    pub only_after: Option<String>,
    /// The copied file that holds it, or `None` for the environment.
    pub file: Option<String>,
}

/// What a name says about its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum NameHint {
    /// The value is a secret, as with `PASSWORD`.
    Secret,
    /// The value may be a secret, as with `key`, which a cache has too.
    Ambiguous,
    /// The name says nothing either way.
    Silent,
    /// The value is public, or only describes a secret, as with `TOKEN_URL`.
    Harmless,
}

/// Words that make a name's value a secret when they end the name.
const SECRET_WORDS: &str = "apikey credential credentials pass passcode passphrase passwd password \
                            passwords pepper pw pwd salt secret secretkey secrets";
/// Endings that make a name's value a secret even when they are joined to another word, as in
/// `PGPASSWORD`.
const SECRET_ENDINGS: &str = "apikey authtoken dbpass passwd password secret";
const AMBIGUOUS_WORDS: &str =
    "auth authorization bearer cookie key keys pat signature token tokens";
/// Words that make a name which ends in `key` or `token` that of a credential.
const QUALIFIERS: &str = "access account admin api app auth bot client encryption license master \
                          private refresh secret service signing";
/// Words at the end of a name that only tell its variants apart.
const VARIANTS: &str = "b64 base base64 dev development live local new old prod production staging \
                        test value";
/// Words at the end of a name whose value only describes or identifies something.
const DESCRIPTIONS: &str = "address algorithm arn branch bucket checksum commit database db digest \
                            dir domain email endpoint etag file fingerprint guid hash header host \
                            hostname id ids image integrity issuer length model name path prefix \
                            project ref region release rev revision sha sha1 sha256 sid tag tenant \
                            type uri url user username uuid version";
/// The words that defaults and placeholders are made of.
const PLACEHOLDER_WORDS: &str = "a admin api app change changeit db default demo dev development \
    disabled dummy enabled example fake false guest here key local localhost me minio mongo my \
    mysql none not null optional pass passwd password placeholder postgres postgresql rabbitmq \
    redacted redis replace required root sample secret set test testing this todo token true \
    undefined unset user";
/// Words in the path of a file of settings.
const SETTINGS_WORDS: &str = "application appsettings auth cfg conf config configuration credential \
                              credentials env envrc environment ini key keys local npmrc properties \
                              secret secrets settings tfvars token tokens toml vars";
/// How often a name may occur outside a file of settings. With more values, it is a field of
/// records.
const MOST_REPEATS: usize = 3;

/// The secret values in a file. `path` is from the repository's root, and `text` is decoded.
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
            // Each line is a value of its own, since a key is wrapped and quoted in many ways.
            let found = found.replace("\\n", "\n").replace("\\r", "\n");
            let lines = found.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c));
            values.extend(lines.filter(|it| it.len() >= 24).map(|it| anywhere(name, it)));
        } else if pattern.basis == MatchBasis::Form || is_settings {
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
    // The environment is full of ids that look random, so a value counts only if its name suggests
    // a secret.
    let mut values = values_in(&Pair::new(name, value), name_hint(name, true) != NameHint::Silent);
    values.retain(|value| value.only_after.is_none());
    values
}

/// The secret values in a variable that is known to hold a credential, or a whole file of them.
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

/// The secrets in one value: the value itself, or the credentials inside a URL or a connection
/// string.
fn values_in(Pair { name, value }: &Pair, is_settings: bool) -> Vec<SecretValue> {
    let is_url = value.contains("://");
    let mut values = if is_url { values_in_url(name, value) } else { Vec::new() };
    // A parameter of a URL or a connection string. Most values need no pattern to be compiled.
    let parameter = || regex!(r#"(?:^|[?&; ])([0-9A-Za-z_-]+)=([^ \n&;"']+)"#).captures_iter(value);
    for groups in value.contains('=').then(parameter).into_iter().flatten() {
        let [key, part] = groups.extract().1;
        values
            .extend(as_secret(key, part, false).map(|it| SecretValue { name: name.clone(), ..it }));
    }
    if !is_url && !value.contains("-----BEGIN") {
        let value = ["Bearer ", "Basic "].iter().fold(&**value, |it, by| it.trim_start_matches(by));
        values.extend(value.lines().filter_map(|line| as_secret(name, line.trim(), is_settings)));
    }
    values
}

fn values_in_url(name: &str, url: &str) -> Vec<SecretValue> {
    let mut values = Vec::new();
    // The user and the password, or else the token that stands for both.
    for groups in regex!(r#"://([^ \n/:@"']*)(?::([^ \n"']+))?@"#).captures_iter(url) {
        let [user, password] = [1, 2].map(|index| groups.get(index).map_or("", |it| it.as_str()));
        values.extend(has_random_run(user, 20).then(|| anywhere(name, user)));
        // `host:8080/@scope` has a port and a path.
        let is_port = password.split_once('/').is_some_and(|(it, _)| it.parse::<u16>().is_ok());
        if is_port || password == user {
            continue;
        }
        for spelling in [password.into(), percent_decode_str(password).decode_utf8_lossy()] {
            values.extend(as_secret("password", &spelling, true).map(|it| SecretValue {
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

/// The value as a secret, if its name and its looks make it one.
fn as_secret(name: &str, value: &str, is_settings: bool) -> Option<SecretValue> {
    if value.len() < 6 {
        return None;
    }
    let has_spaces = value.contains(char::is_whitespace);
    let is_random = |length| !has_spaces && !is_file(value) && has_random_run(value, length);
    let is_token = value.chars().all(|c| c.is_ascii_alphanumeric() || "+/=_-:".contains(c));
    match name_hint(name, is_settings) {
        NameHint::Secret | NameHint::Ambiguous if is_random(12) => Some(anywhere(name, value)),
        NameHint::Silent if is_settings && is_token && is_random(20) => Some(anywhere(name, value)),
        NameHint::Secret if (is_settings || !has_spaces) && !is_placeholder(value) => {
            let only_after = (!is_distinctive(value)).then(|| name.to_owned());
            Some(SecretValue { only_after, ..anywhere(name, value) })
        }
        _ => None,
    }
}

/// A secret value that counts wherever it stands in a text.
fn anywhere(name: &str, text: &str) -> SecretValue {
    SecretValue { name: name.into(), text: text.into(), only_after: None, file: None }
}

/// Works out what a name says about its value, mostly from its last word.
fn name_hint(name: &str, is_settings: bool) -> NameHint {
    let mut words = words(name);
    let is_variant = |word: &mut String| is_listed(VARIANTS, word) || word.parse::<u32>().is_ok();
    while words.len() > 1 && words.pop_if(is_variant).is_some() {}
    let has = |list: &str| words.iter().any(|word| is_listed(list, word));
    let Some(last) = words.last().map(|it| it.trim_end_matches(|c: char| c.is_ascii_digit()))
    else {
        return NameHint::Silent;
    };
    if is_listed(SECRET_WORDS, last) || SECRET_ENDINGS.split(' ').any(|it| last.ends_with(it)) {
        NameHint::Secret
    } else if is_listed(DESCRIPTIONS, last)
        || (has("pub pubkey public publishable site") && !has("private secret"))
    {
        NameHint::Harmless
    } else if (is_listed("key token", last) && has(QUALIFIERS)) || (last == "token" && is_settings)
    {
        NameHint::Secret
    } else if has(SECRET_WORDS) || has(AMBIGUOUS_WORDS) {
        NameHint::Ambiguous
    } else {
        NameHint::Silent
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

/// Whether the value is the path of a file.
fn is_file(value: &str) -> bool {
    let starts = ["./", "../", "~/", "/home/", "/Users/", "/tmp/", "/var/", "/run/"];
    has_extension(value, "crt csv jks json key p12 pem pfx sock txt yaml yml")
        || starts.iter().any(|start| value.starts_with(start))
        // `PWD` is named like a password, and a CI job's folder looks random.
        || (value.starts_with('/') && Path::new(value).exists())
}

/// Whether the value is a default, a placeholder, or says where the real one is.
fn is_placeholder(value: &str) -> bool {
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
        || (is_plain && "1234567890".starts_with(&digits) && is_made_of_placeholders(&letters, 3))
}

/// Whether `letters` can be put together from at most `most` of the [`PLACEHOLDER_WORDS`].
fn is_made_of_placeholders(letters: &str, most: usize) -> bool {
    let mut rests = PLACEHOLDER_WORDS.split(' ').filter_map(|word| letters.strip_prefix(word));
    letters.is_empty() || (most > 0 && rests.any(|rest| is_made_of_placeholders(rest, most - 1)))
}

/// Whether the value is so unusual that, wherever it appears, it must be the password.
fn is_distinctive(value: &str) -> bool {
    let is_unlike_a_word = |c: char| !c.is_alphabetic() && !"-_. ".contains(c);
    let is_mixed = value.contains(char::is_alphabetic) && value.contains(is_unlike_a_word);
    // A password that is also the user's name is in every path.
    let folders = [std::env::home_dir(), std::env::current_dir().ok()];
    (value.len() >= 20 || (value.len() >= 8 && is_mixed))
        && !folders.iter().flatten().any(|folder| folder.to_string_lossy().contains(value))
}
