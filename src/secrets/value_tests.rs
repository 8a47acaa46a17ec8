//! Which values of a copied file are secret. `RANDOM` stands for one that is made at random.

use std::path::Path;

use super::known::KnownValues;
use super::masking::take_masked;
use super::secrecy::{SecretValue, values_in_credential, values_in_file, values_in_variable};
use crate::text;

fn random() -> String {
    let mut random = fastrand::Rng::with_seed(7);
    (0..32).map(|_| random.alphanumeric()).collect()
}

fn known(path: &str, content: &str) -> KnownValues {
    let text = text::decode(content.replace("RANDOM", &random()).as_bytes());
    let values = values_in_file(Path::new(path), &text, "php py").into_iter();
    KnownValues::new(values.map(|value| SecretValue { file: Some(path.into()), ..value }).collect())
}

fn mask(known: &KnownValues, text: &str) -> String {
    let mut pending = text.replace("RANDOM", &random()).into_bytes();
    String::from_utf8(take_masked(known, &mut pending, true)).unwrap()
}

#[test]
fn a_secret_is_read_from_each_format() {
    const WEAK: &str = "Tr0ub4dor!3";
    for (path, content, secret) in [
        (".env", "\u{feff}DB_PASS=Tr0ub4dor!3\r\nA=b\r\n", WEAK),
        (".env", "export DB_PASSWORD='Tr0ub4dor!3' # mine", WEAK),
        (".env", "PGPASSWORD = Tr0ub4dor!3 # mine", WEAK),
        (".env", "# OLD_API_KEY=\"Tr0ub4dor!3\"", WEAK),
        (".env", "SECRET=\"a \\\"b\\\" 7c#d\"", "a \"b\" 7c#d"),
        (".env", "PASSPHRASE=correct horse battery staple", "correct horse battery staple"),
        (".env.local", "MAILER=RANDOM", "RANDOM"),
        (".env", "DATABASE_URL=postgres://app:Tr0ub4dor%213@db/app", WEAK),
        (".env", "REDIS_URL=redis://:p@ss-w0rd-9@cache:6379", "p@ss-w0rd-9"),
        (".env", "SENTRY_DSN=https://RANDOM@sentry.test/1", "RANDOM"),
        (".env", "FEED_URL=https://feed.test/?page=1&api_key=RANDOM", "RANDOM"),
        (".env", "WEBHOOK_URL=https://chat.test/hooks/12/RANDOM", "RANDOM"),
        (".env", "DB=Server=db;User Id=sa;Password=Tr0ub4dor!3;", WEAK),
        ("db.json", r#"{"db":{"user":"app","password":"Tr0ub4dor\u00213"}}"#, WEAK),
        ("db.json", "// mine\n{\"clientSecret\": \"Tr0ub4dor!3\",}", WEAK),
        ("db.yml", "db:\n  password: >-\n    Tr0ub4dor!3\n", WEAK),
        ("pod.yaml", "env:\n- name: API_TOKEN\n  value: Tr0ub4dor!3\n", WEAK),
        ("compose.yml", "environment:\n- DB_PASSWORD=Tr0ub4dor!3\n", WEAK),
        ("app.toml", "db = { password = 'Tr0ub4dor!3' }", WEAK),
        ("app.ini", "[db]\npassword = Tr0ub4dor!3 ; mine", WEAK),
        ("app.properties", "spring.datasource.password:Tr0ub4dor!3", WEAK),
        (".npmrc", "//registry.test/:_authToken=Tr0ub4dor!3", WEAK),
        (".netrc", "machine a.test login me password Tr0ub4dor!3", WEAK),
        (".pgpass", "db:5432:app:me:Tr0ub4dor!3", WEAK),
        ("local_settings.py", "SECRET_KEY = 'Tr0ub4dor!3'", WEAK),
        ("wp-config.php", "define( 'DB_PASSWORD', 'Tr0ub4dor!3' );", WEAK),
        ("settings.xml", "<server><password>Tr0ub4dor!3</password></server>", WEAK),
        ("keys.csv", "Access key ID,Secret access key\nme,RANDOM\n", "RANDOM"),
        ("secrets/db_password.txt", "Tr0ub4dor!3\n", WEAK),
        ("master.key", "RANDOM", "RANDOM"),
        ("a.pem", concat!("-----BEGIN PRIVATE", " KEY-----\nRANDOMRANDOM\n"), "RANDOMRANDOM"),
    ] {
        let known = known(path, content);
        assert_eq!(mask(&known, &format!("<{secret}>")), "<[redacted]>", "{content}");
        let whole = secret.replace("RANDOM", &random());
        assert!(known.find(whole.as_bytes()).iter().any(|(_, it)| it.is_some()), "{content}");
    }
}

#[test]
fn settings_defaults_and_data_are_no_secrets() {
    let plain = "DEBUG=true\nPORT=5432\nHOST=localhost\nDB_USER=shop_2024\nPASSWORD=postgres\n\
        ADMIN_PASSWORD=password123\nSECRET_KEY=change-me\nAPI_KEY=your-api-key-goes-here\n\
        TOKEN=${OTHER_TOKEN}\nDB_PASS=<password>\nAPP_SECRET=\nTOKEN_URL=https://a.test/oauth2/token\n\
        PASSWORD_RESET_TIMEOUT=259200\nMAX_TOKENS=100000\nCACHE_KEY=shop-cache-v2\n\
        PRIVATE_KEY=./keys/dev2.pem\nDATABASE_URL=postgres://shop:shop@localhost:5432/shop\n\
        REGISTRY=http://localhost:4873/@shop\nMODEL=gpt-4o-2024-08-06\nCLIENT_ID=RANDOM\n\
        NEXT_PUBLIC_MAP_KEY=RANDOM\nHANDLER=DefaultApplicationRequestHandler\n\
        WORKER=123e4567-e89b-12d3-a456-426614174000\n";
    let users = format!("[{}{{}}]", r#"{"password": "Tr0ub4dor!3", "token": "RANDOM"},"#.repeat(4));
    for (path, content) in [
        (".env", plain),
        ("data/rates.csv", "key,token,password\na,RANDOM,Tr0ub4dor!3\nb,RANDOM,Tr0ub4dor!4\n"),
        ("data/users.json", &users),
        ("data/order.json", r#"{"key": "temperature_max", "reference": "RANDOM"}"#),
        ("i18n/en.json", r#"{"password": "Enter a password of 8 letters"}"#),
        ("local_settings.py", "PASSWORD = read_password_file(1)"),
        ("REVISION", "RANDOM\n"),
        (".python-version", "3.12.11\n"),
        ("cert.pem", "-----BEGIN CERTIFICATE-----\nRANDOMRANDOM\n-----END CERTIFICATE-----\n"),
    ] {
        assert_eq!(Vec::from_iter(known(path, content).texts()), [""; 0], "{path}");
    }
}

#[test]
fn a_password_that_is_a_word_counts_only_after_its_name() {
    let known = known(".env", "DB_PASS=sunshine\nURL=mysql://app:rainbow@db");
    let text = "sunshine, rainbow, DB_PASS=sunshines";
    assert_eq!(mask(&known, text), text);
    let masked = mask(&known, r#"{"DB_PASS": "sunshine"} app:rainbow@"#);
    assert_eq!(masked, r#"{"DB_PASS": "[redacted]"} app:[redacted]@"#);
}

#[test]
fn a_value_is_hidden_when_it_is_cut_short_or_comes_in_pieces() {
    let known = known(".env", "API_KEY=RANDOM");
    assert_eq!(mask(&known, &format!("'{}...'", &random()[..16])), "'[redacted]...'");
    for padding in [0, 4090, 9000] {
        let (mut pending, mut written) = (Vec::new(), Vec::new());
        let dots = ".".repeat(padding);
        for piece in format!("a {}{dots}\nb {}", random(), random()).as_bytes().chunks(7) {
            pending.extend(piece);
            written.extend(take_masked(&known, &mut pending, false));
        }
        written.extend(take_masked(&known, &mut pending, true));
        assert_eq!(
            String::from_utf8(written).unwrap(),
            format!("a [redacted]{dots}\nb [redacted]")
        );
    }
}

#[test]
fn a_commit_that_a_value_quotes_keeps_its_id() {
    let commit = "3f2a9bc1".repeat(5);
    let known = known(".env", &format!("BUILD=app-{commit}"));
    assert!(!known.is_empty());
    assert_eq!(mask(&known, &commit), commit);
}

#[test]
fn a_variable_is_a_credential_by_its_name() {
    let count = |name, value: &str| values_in_variable(name, value).len();
    assert_eq!([count("GH_TOKEN", &random()), count("INVOCATION", &random())], [1, 0]);
    assert_eq!(
        [count("PWD", "/srv/shop2024"), count("SSH_AUTH_SOCK", "/tmp/ssh-a1B2c3D4e5F6")],
        [0, 0]
    );
    let account = format!(r#"{{"token_uri": "https://a.test", "client_secret": "{}"}}"#, random());
    assert_eq!(values_in_variable("GOOGLE_CREDENTIALS", &account)[0].text, random());
    let weak = values_in_credential("TWINE_PASSWORD", "sunshine");
    assert_eq!(weak[0].only_after.as_deref(), Some("TWINE_PASSWORD"));
}
