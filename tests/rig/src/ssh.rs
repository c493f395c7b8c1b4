//! A real `sshd` on loopback, through which one throwaway home reaches another. The line between them can be
//! cut, hung and watched.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::thread::spawn;

use crate::world::World;

/// Each login runs this script of the far home, which a test may replace.
pub const LOGIN: &str = "ssh/login";
/// As many real ones do, it prints first. It also keeps each command line that a shell was given.
pub const USUAL_LOGIN: &str = r#"printf 'Welcome {"agents":[]}\n\033[1mNo mail.'; echo 'bashrc: no tty' >&2
printf '%s\n' "$SSH_ORIGINAL_COMMAND" >>~/ssh/commands
exec sh -c "$SSH_ORIGINAL_COMMAND""#;

#[derive(Default)]
pub struct Line {
    pub logins: AtomicUsize,
    pub bytes: AtomicUsize,
    is_down: AtomicBool,
    is_hung: AtomicBool,
    /// The logins up to this number carry nothing more.
    stale_logins: AtomicUsize,
    connections: Mutex<Vec<TcpStream>>,
}

impl Line {
    /// From now on, `ssh NAME` in `near` logs in to `far`.
    pub fn open(near: &World, name: &str, far: &World) -> Arc<Line> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        prepare_server(far);
        prepare_client(near, name, far, listener.local_addr().unwrap().port());
        let mut sshd = far.command(far.sh("realpath \"$(command -v sshd)\"").trim_end());
        sshd.arg("-i").arg("-f").arg(far.path("ssh/sshd_config")).arg("-E").arg(far.path("ssh/log"));
        let line = Arc::new(Line::default());
        let served = line.clone();
        spawn(move || listener.incoming().flatten().for_each(|stream| served.serve(stream, &mut sshd)));
        line
    }

    /// Ends each connection, and every new one at once.
    pub fn cut(&self) {
        self.is_down.store(true, SeqCst);
        self.end_connections();
    }

    /// Bytes vanish both ways, and no end is told.
    pub fn hang(&self) {
        self.is_hung.store(true, SeqCst);
    }

    /// As after a change of network: the connections that are open fall silent, and new ones work.
    pub fn hang_open_connections(&self) {
        self.stale_logins.store(self.logins.load(SeqCst), SeqCst);
    }

    pub fn mend(&self) {
        self.end_connections();
        self.is_down.store(false, SeqCst);
        self.is_hung.store(false, SeqCst);
    }

    fn end_connections(&self) {
        for connection in self.connections.lock().unwrap().drain(..) {
            let _ = connection.shutdown(Shutdown::Both);
        }
    }

    fn serve(self: &Arc<Line>, client: TcpStream, sshd: &mut Command) {
        let login = self.logins.fetch_add(1, SeqCst) + 1;
        if self.is_down.load(SeqCst) {
            return;
        }
        client.set_nodelay(true).unwrap();
        let (server, theirs) = UnixStream::pair().unwrap();
        let child =
            sshd.stdin(OwnedFd::from(theirs.try_clone().unwrap())).stdout(OwnedFd::from(theirs)).spawn();
        // Otherwise the command would keep sshd's end open.
        sshd.stdin(Stdio::null()).stdout(Stdio::null());
        let Ok(mut child) = child else { return };
        self.connections.lock().unwrap().push(client.try_clone().unwrap());
        let (line, from, to) = (self.clone(), client.try_clone().unwrap(), server.try_clone().unwrap());
        spawn(move || {
            line.carry(login, &from, &to);
            let _ = to.shutdown(Shutdown::Both);
        });
        let line = self.clone();
        spawn(move || {
            line.carry(login, &server, &client);
            let _ = client.shutdown(Shutdown::Both);
            child.wait()
        });
    }

    fn carry(&self, login: usize, mut from: impl Read, mut to: impl Write) {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            self.bytes.fetch_add(count, SeqCst);
            let is_hung = self.is_hung.load(SeqCst) || login <= self.stale_logins.load(SeqCst);
            if !is_hung && to.write_all(&buffer[..count]).is_err() {
                return;
            }
        }
    }
}

fn prepare_server(far: &World) {
    let login = far.script(LOGIN, USUAL_LOGIN);
    far.sh("for key in host user; do ssh-keygen -q -t ed25519 -N '' -f ssh/$key; done; cp ssh/user.pub ssh/authorized");
    let (home, path) = (far.sh("printf %s ~"), far.sh("printf %s \"$PATH\""));
    far.write(
        "ssh/sshd_config",
        format!(
            "HostKey {home}/ssh/host\nAuthorizedKeysFile {home}/ssh/authorized\nStrictModes no\nPermitUserRC no\n\
             PermitRootLogin yes\nSetEnv HOME={home} RIG_HOME={home} PATH={path} LANG=C.UTF-8\nForceCommand {}\n",
            login.display()
        ),
    );
}

/// `ssh` looks for its files in the account's home whatever `HOME` says, so it is told where they are.
fn prepare_client(near: &World, name: &str, far: &World, port: u16) {
    if !near.path("bin/ssh").exists() {
        let ssh = near.sh("command -v ssh");
        near.script("bin/ssh", &format!("exec {} -F ~/ssh/config \"$@\"", ssh.trim_end()));
    }
    let known = near.write(format!("ssh/known-{name}"), format!("{name} {}", far.read("ssh/host.pub")));
    let entry = format!(
        "Host {name}\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias {name}\nUserKnownHostsFile {}\n\
         IdentityFile {}\nIdentitiesOnly yes\nKexAlgorithms curve25519-sha256\n",
        known.display(),
        far.path("ssh/user").display()
    );
    near.write("ssh/config", near.read("ssh/config") + &entry);
}
