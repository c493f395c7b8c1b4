//! A pseudo-terminal, with a program on it and a screen that can be read.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, Condvar, Mutex};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::pty::{Winsize, openpty};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, setsid, tcgetpgrp};
use serde_json::{Value, json};

use crate::procs::Proc;
use crate::world::PATIENCE;

const SIZE: Winsize = Winsize { ws_row: 39, ws_col: 93, ws_xpixel: 0, ws_ypixel: 0 };

pub struct Terminal {
    master: File,
    shell: Child,
    screen: Arc<Screen>,
}

struct Screen {
    parser: Mutex<vt100::Parser>,
    changed: Condvar,
}

impl Terminal {
    pub fn open(shell: &mut Command) -> Terminal {
        let pty = openpty(&SIZE, None).unwrap();
        for end in [&pty.master, &pty.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
        }
        let slave = || pty.slave.try_clone().unwrap();
        shell.stdin(slave()).stdout(slave()).stderr(slave());
        // SAFETY: between fork and exec this makes two system calls and allocates nothing.
        unsafe {
            shell.pre_exec(|| {
                setsid()?;
                nix::errno::Errno::result(nix::libc::ioctl(0, nix::libc::TIOCSCTTY, 0))?;
                Ok(())
            });
        }
        let master = File::from(pty.master);
        let parser = Mutex::new(vt100::Parser::new(SIZE.ws_row, SIZE.ws_col, 0));
        let screen = Arc::new(Screen { parser, changed: Condvar::new() });
        let (mut output, drawn) = (master.try_clone().unwrap(), screen.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                drawn.parser.lock().unwrap().process(&bytes[..count]);
                drawn.changed.notify_all();
            }
        });
        Terminal { master, shell: shell.spawn().unwrap(), screen }
    }

    pub fn send(&mut self, text: &str) {
        self.master.write_all(text.as_bytes()).unwrap();
    }

    pub fn text(&self) -> String {
        self.screen.parser.lock().unwrap().screen().contents()
    }

    /// It returns as soon as the bytes have come, so a benchmark can time it.
    #[track_caller]
    pub fn wait_screen(&self, accept: impl Fn(&str) -> bool) {
        let is_unwanted = |parser: &mut vt100::Parser| !accept(&parser.screen().contents());
        let parser = self.screen.parser.lock().unwrap();
        let (parser, waited) = self.screen.changed.wait_timeout_while(parser, PATIENCE, is_unwanted).unwrap();
        assert!(!waited.timed_out(), "waited in vain on this screen:\n{}", parser.screen().contents());
    }

    pub fn has_exited(&mut self) -> bool {
        self.shell.try_wait().unwrap().is_some()
    }

    pub fn is_at_prompt(&self) -> bool {
        self.foreground() == self.shell.id().cast_signed()
    }

    fn foreground(&self) -> i32 {
        tcgetpgrp(&self.master).map_or(0, Pid::as_raw)
    }

    pub fn foreground_of<'a>(&self, table: &'a [Proc]) -> impl Iterator<Item = &'a Proc> {
        let group = self.foreground();
        table.iter().filter(move |process| process.group == group)
    }

    pub fn stopped_jobs<'a>(&self, table: &'a [Proc]) -> impl Iterator<Item = &'a Proc> {
        let shell = self.shell.id().cast_signed();
        table.iter().filter(move |process| process.parent == shell && process.state == 'T')
    }

    pub fn process_info(&self, table: &[Proc]) -> Value {
        let describe = |it: &Proc| json!({ "pid": it.pid, "name": it.name, "argv": it.list("cmdline"), "cwd": it.cwd() });
        let members: Vec<Value> = self.foreground_of(table).map(describe).collect();
        json!({ "shell_pid": self.shell.id(), "foreground_process_group_id": self.foreground(), "foreground_processes": members })
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        for group in [self.foreground(), self.shell.id().cast_signed()].into_iter().filter(|group| *group > 1)
        {
            let _ = killpg(Pid::from_raw(group), Signal::SIGHUP);
        }
    }
}
