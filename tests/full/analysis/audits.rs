//! The audits of dependencies. Every version of `left` and `right` before 2.0.0 is vulnerable.

use serde_json::json;

use super::rig::{Rig, SERVER, pinned};

const PACKAGES: [&str; 2] = ["left", "right"];

type Versions<'a> = &'a [(&'a str, &'a str)];

struct Audit {
    name: &'static str,
    install: fn(&mut Rig),
    /// Without this, the tool has no advisories to go by.
    provide_advisories: fn(&Rig),
    lock_file: &'static str,
    lock: fn(Versions) -> String,
    id_prefix: &'static str,
    complaint: &'static str,
}

const OSV_SCANNER: Audit = Audit {
    name: "osv-scanner",
    install: |rig| {
        rig.install("osv-scanner", "--offline");
        let database = rig.path("db").display().to_string();
        rig.set("OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY", &database);
    },
    provide_advisories: osv_database,
    lock_file: "web/package-lock.json",
    lock: package_lock,
    id_prefix: "TEST",
    complaint: "could not load db",
};

const CARGO_AUDIT: Audit = Audit {
    name: "cargo-audit",
    install: |rig| {
        rig.write(&[(".cargo/audit.toml", "yanked.enabled = false")]);
        rig.install("cargo-audit", "--no-fetch --stale --db \"$HOME/db\"");
    },
    provide_advisories: rustsec_database,
    lock_file: "Cargo.lock",
    lock: cargo_lock,
    id_prefix: "RUSTSEC",
    complaint: "advisory database",
};

const NPM_AUDIT: Audit = Audit {
    name: "npm-audit",
    install: |rig| {
        rig.write(&[("web/package.json", "{}")]);
        rig.set("npm_config_registry", SERVER);
        rig.set("npm_config_update_notifier", "false");
        rig.set("npm_config_offline", "false");
    },
    provide_advisories: serve_advisories,
    complaint: "audit endpoint returned an error",
    ..OSV_SCANNER
};

const PIP_AUDIT: Audit = Audit {
    name: "pip-audit",
    install: |rig| rig.install("pip-audit", &format!("-s osv --osv-url {SERVER}/v1/query")),
    provide_advisories: serve_advisories,
    lock_file: "requirements-dev.txt",
    lock: |versions| versions.iter().map(|(name, it)| format!("{name}=={it}\n")).collect(),
    id_prefix: "TEST",
    complaint: "ServiceError",
};

fn package_lock(versions: Versions) -> String {
    let mut packages = json!({"": {"dependencies": {}}});
    for (name, version) in versions {
        packages[""]["dependencies"][name] = json!(version);
        packages[format!("node_modules/{name}")] = json!({"version": version});
    }
    format!("{:#}", json!({"lockfileVersion": 3, "packages": packages}))
}

fn cargo_lock(versions: Versions) -> String {
    versions.iter().fold("version = 4\n".into(), |text, (name, version)| {
        format!("{text}[[package]]\nname = '{name}'\nversion = '{version}'\n")
    })
}

fn osv_database(rig: &Rig) {
    let folder = rig.path("db/osv-scanner/npm");
    fs_err::create_dir_all(&folder).unwrap();
    let mut paths = vec![folder.join("all.zip")];
    for (number, name) in (1..).zip(PACKAGES) {
        let range = json!({"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "2.0.0"}]});
        let record = json!({
            "id": format!("TEST-2026-000{number}"),
            "modified": "2026-01-01T00:00:00Z",
            "affected": [{"package": {"ecosystem": "npm", "name": name}, "ranges": [range]}],
        });
        paths.push(folder.join(format!("{name}.json")));
        fs_err::write(paths.last().unwrap(), record.to_string()).unwrap();
    }
    let mut zip = rig.it.program(pinned("python"));
    assert!(zip.args(["-m", "zipfile", "-c"]).args(paths).status().unwrap().success());
}

fn rustsec_database(rig: &Rig) {
    for (number, name) in (1..).zip(PACKAGES) {
        let id = format!("RUSTSEC-2026-000{number}");
        let record = format!(
            "```toml\n[advisory]\nid = '{id}'\npackage = '{name}'\ndate = '2026-01-01'\n\
             [versions]\npatched = ['>=2.0.0']\n```\n\n# Made up\n\nFor a test.\n"
        );
        rig.write(&[(&format!("../home/db/crates/{name}/{id}.md"), &record)]);
    }
}

fn serve_advisories(rig: &Rig) {
    let ids = json!({"left": "TEST-2026-0001", "right": "TEST-2026-0002"});
    rig.write(&[("../server/advisories.json", &ids.to_string())]);
}

impl Audit {
    fn rig(&self) -> Rig {
        let mut rig = Rig::new();
        (self.install)(&mut rig);
        self.lock(&rig, &[("left", "1.0.0")]);
        rig
    }

    fn lock(&self, rig: &Rig, versions: Versions) {
        rig.write(&[(self.lock_file, &(self.lock)(versions))]);
    }

    fn reports_an_old_advisory_and_blocks_a_new_one(&self) {
        let rig = self.rig();
        (self.provide_advisories)(&rig);
        rig.commit("");
        let [old, new] =
            [1, 2].map(|it| format!("{}-2026-000{it} {}", self.id_prefix, self.lock_file));

        self.lock(&rig, &[("harmless", "1.0.0"), ("left", "1.1.0"), ("right", "2.0.0")]);
        assert_eq!(rig.verify().exits(0).outline(self.name), format!("pass, ({old})"));

        self.lock(&rig, &[("left", "1.0.0"), ("right", "1.0.0")]);
        assert_eq!(rig.verify().exits(1).outline(self.name), format!("fail, {new}, ({old})"));
    }

    fn reports_its_own_failure(&self) {
        let change = (self.lock)(&[("right", "1.0.0")]);
        let change = [(self.lock_file, change.as_str())];
        self.rig().assert_cannot_check("security", self.name, &change, self.complaint);
    }
}

macro_rules! test_audits {
    ($($module:ident: $audit:ident),+) => {$(
        mod $module {
            #[test]
            fn reports_an_old_advisory_and_blocks_a_new_one() {
                super::$audit.reports_an_old_advisory_and_blocks_a_new_one();
            }

            #[test]
            fn reports_its_own_failure() {
                super::$audit.reports_its_own_failure();
            }
        }
    )+};
}

test_audits!(osv_scanner: OSV_SCANNER, cargo_audit: CARGO_AUDIT, npm_audit: NPM_AUDIT, pip_audit: PIP_AUDIT);

#[test]
fn a_projects_first_lock_file_is_all_new() {
    let rig = OSV_SCANNER.rig();
    osv_database(&rig);
    rig.remove(OSV_SCANNER.lock_file);
    rig.commit("");
    OSV_SCANNER.lock(&rig, &[("left", "1.0.0")]);
    let outline = rig.verify().exits(1).outline("osv-scanner");
    assert_eq!(outline, "fail, TEST-2026-0001 web/package-lock.json");
}

#[test]
fn npm_in_offline_mode_has_not_passed() {
    let mut rig = NPM_AUDIT.rig();
    serve_advisories(&rig);
    rig.set("npm_config_offline", "true");
    rig.commit("");
    NPM_AUDIT.lock(&rig, &[("right", "1.0.0")]);
    assert_eq!(rig.verify().exits(0).outline("npm-audit"), "not_checked");
}

#[test]
fn the_gitleaks_of_debian_finds_a_new_secret_by_the_projects_rules() {
    let rig = Rig::new();
    rig.it.link(&crate::support::tools().join("gitleaks/usr/bin/gitleaks"));
    let rules = "[[rules]]\nid = 'house-key'\ndescription = 'A key'\nregex = 'house_[0-9]{8}'\n";
    rig.write(&[(".gitleaks.toml", rules), ("old.txt", "house_11111111\n")]);
    rig.commit("");
    rig.write(&[("old.txt", "house_11111111\nmore\n")]);
    assert_eq!(rig.verify().exits(0).outline("gitleaks"), "pass");
    rig.write(&[("docs/new.txt", "\nhouse_12345678\n")]);
    assert_eq!(rig.verify().exits(1).outline("gitleaks"), "fail, house-key docs/new.txt:2");
}
