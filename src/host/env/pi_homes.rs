//! Where Pi and Gentle Shell keep their homes.

use std::path::{Path, PathBuf};

use crate::host::env::{Env, path, var};

impl Env {
    pub fn expand(&self, typed: &Path) -> Option<PathBuf> {
        typed
            .strip_prefix("~")
            .map(|rest| self.home.join(rest))
            .ok()
            .or_else(|| std::path::absolute(typed).ok())
    }

    fn agent_folder(&self, name: &str) -> Option<PathBuf> {
        self.expand(Path::new(&var(name)?))
    }

    pub fn default_pi_home(&self) -> PathBuf {
        self.home.join(".pi/agent")
    }

    /// The home that Pi is told to use.
    pub fn named_pi_home(&self) -> Option<PathBuf> {
        self.agent_folder("PI_CODING_AGENT_DIR")
    }

    /// The home that Gentle Shell's launcher chose, if we run below it.
    pub fn launchers_pi_home(&self) -> Option<PathBuf> {
        self.agent_folder("GENTLE_PI_AGENT_HOME")
    }

    /// The home of the Pi that started us.
    pub fn current_pi_home(&self) -> PathBuf {
        self.launchers_pi_home().or_else(|| self.named_pi_home()).unwrap_or_else(|| self.default_pi_home())
    }

    /// The home of the user's plain Pi. Gentle Shell points `PI_CODING_AGENT_DIR` at its isolated home,
    /// and keeps the user's in a variable of its own.
    pub fn own_pi_home(&self) -> PathBuf {
        let named = self.agent_folder("GENTLE_SHELL_USER_PI_HOME").or_else(|| self.named_pi_home());
        named.unwrap_or_else(|| self.default_pi_home())
    }

    /// The home that `gentle-shell --link` would have chosen, if we run below the launcher.
    pub fn linked_pi_home(&self) -> PathBuf {
        self.agent_folder("GENTLE_SHELL_USER_PI_HOME").unwrap_or_else(|| self.default_pi_home())
    }

    pub fn isolated_pi_home(&self) -> PathBuf {
        self.agent_folder("GENTLE_SHELL_HOME").unwrap_or_else(|| self.home.join(".gentle-shell/agent"))
    }

    pub fn launcher_config(&self) -> PathBuf {
        path("GENTLE_SHELL_CONFIG").unwrap_or_else(|| self.home.join(".gentle-shell/config.json"))
    }

    /// What Gentle Shell's launcher needs in order to come to the same paths from another pane.
    pub fn launcher_variables(&self) -> Vec<(&'static str, String)> {
        let with_value = |name| Some((name, self.agent_folder(name)?.to_str()?.to_owned()));
        ["GENTLE_SHELL_HOME", "GENTLE_SHELL_CONFIG"].into_iter().filter_map(with_value).collect()
    }

    pub fn declared_gs_root(&self) -> Option<PathBuf> {
        path("GENTLE_SHELL_INSTALL_ROOT")
    }

    /// `GENTLE_SHELL_HOME` is an agent folder, which gentle-ai puts directly under the root.
    pub fn possible_gs_roots(&self) -> Vec<PathBuf> {
        let home = path("GENTLE_SHELL_HOME");
        let near_home = home.iter().flat_map(|home| home.ancestors().take(2)).map(Path::to_owned);
        near_home.chain([self.data_home().join("gentle-shell/install")]).collect()
    }
}
