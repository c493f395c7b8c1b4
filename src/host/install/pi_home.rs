//! A Pi home: the folder with a Pi's `settings.json` and `extensions`.

use std::path::PathBuf;

use crate::edit::settings::Settings;
use crate::host::env::Env;
use crate::host::error::shown;
use crate::host::gentle_shell;
use crate::host::install::pi_settings;
use crate::host::install::plugin;
use crate::sys::file;
use crate::text::shell_word;
use crate::wire::herdr::PLUGIN_ID;

/// The folder of one Pi home. It may not exist yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PiHome(pub PathBuf);

/// The homes that exist, and the one that an installed `pi` will make at its first start.
pub fn find_all(env: &Env) -> Vec<PiHome> {
    let mut folders = Vec::new();
    if env.own_pi_home().is_dir() || env.find_program("pi").is_some() {
        folders.push(env.own_pi_home());
    }
    folders.extend(gentle_shell::homes(env));
    let others = [env.current_pi_home()].into_iter().chain(plugin::recorded_homes(env));
    folders.extend(others.filter(|folder| folder.is_dir()));

    let mut homes: Vec<PiHome> = Vec::new();
    for folder in folders {
        if !homes.iter().any(|home| file::resolve(&home.0) == file::resolve(&folder)) {
            homes.push(PiHome(folder));
        }
    }
    homes
}

impl PiHome {
    pub fn settings(&self) -> PathBuf {
        self.0.join("settings.json")
    }

    /// Where `setup` puts our extension.
    pub fn extension(&self) -> PathBuf {
        self.0.join("extensions").join(PLUGIN_ID)
    }

    pub fn has_our_extension(&self) -> bool {
        self.extension().join("index.ts").exists() || self.our_package().is_some()
    }

    /// The source of this repository, if it was installed with `pi install`.
    pub fn our_package(&self) -> Option<String> {
        // The first release had its files in one folder.
        self.package_with("extensions/session/producer.ts")
            .or_else(|| self.package_with("extensions/producer.ts"))
    }

    /// The source of the Node plugin's Pi package, if that is installed.
    pub fn node_package(&self) -> Option<String> {
        let by_name = |source: &String| {
            source.strip_prefix("npm:").and_then(|name| name.split('@').next()) == Some(PLUGIN_ID)
        };
        self.package_with("extensions/gentle-herdr-state.ts")
            .or_else(|| self.packages().into_iter().find(by_name))
    }

    /// A `pi` command line for the user to paste, which acts on this home and no other.
    pub fn pi_command(&self, arguments: &str) -> String {
        format!("PI_CODING_AGENT_DIR={} pi {arguments}", shell_word(&shown(&self.0)))
    }

    pub fn removal_command(&self, source: &str) -> String {
        self.pi_command(&format!("remove {}", shell_word(source)))
    }

    fn packages(&self) -> Vec<String> {
        let bytes = pi_settings::read(&self.settings()).unwrap_or_default();
        Settings::parse(&bytes)
            .map(|settings| settings.packages().map(str::to_owned).collect())
            .unwrap_or_default()
    }

    fn package_with(&self, file: &str) -> Option<String> {
        self.packages()
            .into_iter()
            .find(|source| self.package_folders(source).iter().any(|it| it.join(file).exists()))
    }

    /// Pi keeps a git package in `git/<host>/<owner>/<repo>`, and a local one where it is.
    fn package_folders(&self, source: &str) -> [PathBuf; 2] {
        let address = source.strip_prefix("git:").filter(|rest| !rest.starts_with("//")).unwrap_or(source);
        let address = address.split_once("://").map_or(address, |(_, rest)| rest);
        let (host, path) = address.split_once('/').unwrap_or((address, ""));
        let host = host.rsplit('@').next().unwrap_or(host);
        // After a colon comes a port, or in the scp form the owner.
        let (host, owner) = host.split_once(':').unwrap_or((host, ""));
        let owner = if owner.bytes().all(|byte| byte.is_ascii_digit()) { "" } else { owner };
        let path = path.split(['@', '#']).next().unwrap_or(path).trim_end_matches(".git");
        [self.0.join(source), self.0.join("git").join(host).join(owner).join(path)]
    }
}
