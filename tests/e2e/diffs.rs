//! `diff`, and the worktrees of `open --branch`, with the real git.

use rig::facts::*;
use rig::world::{Pane, Ran, ScriptedPi, World};

use crate::*;

const REPOSITORY: &str = "git init -q repo; cd repo; echo one >a; echo ignored >.gitignore; git add .";

/// Its session began in 2026, as the name of its file says.
fn pi_in<'a>(world: &'a World, folder: &str) -> ScriptedPi<'a> {
    let pi = world.pane(folder).start_silent();
    let file = format!("/sessions/2026-06-01T10-00-00-000Z_{}.jsonl", pi.session);
    pi.say([with(start(&pi.session, "startup"), json!({ "session_file": file })), bare("ready")]);
    rig::world::wait_for(file, || pi.record()["agent_session"]["value"].clone());
    pi
}

fn commit_in(year: u32) -> String {
    format!("GIT_COMMITTER_DATE='{year}-01-01 12:00 +0000' git commit -qam {year}")
}

fn diff(pane: &Pane<'_>, more: &[&str]) -> Ran {
    pane.world.gentle(&[&["diff", &pane.id], more].concat())
}

#[test]
fn a_diff_has_what_was_committed_changed_and_left_untracked_since_the_session_began() {
    let world = installed();
    world.sh(&format!("{REPOSITORY}; {}; echo before >>a; {}; mkdir src", commit_in(2024), commit_in(2025)));
    let pi = pi_in(&world, "repo/src");
    assert!(diff(&pi, &[]).ok().contains("has changed nothing since"));

    world.sh(&format!("cd repo; sed -i s/one/committed/ a; {}; echo unstaged >>a", commit_in(2027)));
    world.sh(r"cd repo; printf 'new\033[2J\ttab\r\n' >'src/ñ ew'; : >empty; echo x >ignored; printf '\0\1' >blob; ln -s a link; git init -q inner");
    let shown = diff(&pi, &[]).ok();
    let parts = [
        "which was HEAD when the session began.\n",
        "inside it are left out: inner.\n",
        "-one\n+committed\n before\n+unstaged\n",
        "+++ b/src/ñ ew",
        "+new\u{fffd}[2J\ttab\n",
        "b/empty\nnew file",
        "new file mode 120000",
        "Binary files /dev/null and b/blob differ",
    ];
    assert!(parts.iter().all(|part| shown.contains(part)) && !shown.contains("ignored"), "{shown}");
    assert!(diff(&pi, &["--stat"]).ok().contains("5 files changed"));
    assert!(diff(&pi, &["--base", "HEAD~2"]).ok().contains("+before\n"));
    assert!(diff(&pi, &["--base", "nowhere"]).err.contains("has no commit nowhere"));
    assert_eq!(diff(&pi, &["--base=--output=x"]).code, 2);

    world.sh("yes 'a line of a generated file' | head -c 9000000 >repo/huge");
    let huge = diff(&pi, &[]);
    assert!(
        huge.code == 1 && huge.err.contains("more than 8192 KiB") && huge.out.contains("6 files changed"),
        "{huge:?}"
    );
    assert!(diff(&pi_in(&world, "plain"), &[]).err.contains("not a git repository"));
}

#[test]
fn a_worktree_is_compared_with_where_it_left_the_main_checkout_and_a_new_repository_with_nothing() {
    let world = installed();
    world.sh(REPOSITORY);
    assert!(diff(&pi_in(&world, "repo"), &[]).ok().contains("with an empty repository.\n"));
    world.sh(&format!("mkdir first; cd first; {REPOSITORY}; {}", commit_in(2027)));
    assert!(diff(&pi_in(&world, "first/repo"), &[]).ok().contains("+one\n"));
    world.sh(&format!(
        "cd repo; {}; git worktree add -qb fix ../tree; echo mains >>a; {}",
        commit_in(2024),
        commit_in(2025)
    ));
    world.sh(&format!("cd tree; echo trees >>a; {}", commit_in(2025)));
    let shown = diff(&pi_in(&world, "tree"), &[]).ok();
    assert!(
        shown.contains("where this worktree left") && shown.contains("+trees") && !shown.contains("mains"),
        "{shown}"
    );
}

#[test]
fn a_diff_runs_no_program_of_the_repositorys_writes_nothing_there_and_goes_through_the_users_pager() {
    let world = installed();
    let trap = world.script("trap", "touch ~/ran; cat").display().to_string();
    world.sh(&format!("{REPOSITORY}; git init -q sub; (cd sub; echo s >s; git add s; git commit -qm s); git add sub 2>/dev/null; {}", commit_in(2024)));
    let keys = "core.fsmonitor core.pager pager.diff diff.external diff.x.command diff.x.textconv filter.x.clean filter.y.process";
    world.sh(&format!(
        "for folder in repo repo/sub; do (cd $folder; echo '* diff=x filter=x' >.gitattributes; echo two >>a; echo two >>s
         ln -s {trap} .git/hooks/post-index-change; for key in {keys}; do git config $key {trap}; done); done"
    ));
    let pi = pi_in(&world, "repo");
    let files = || world.sh("find repo/.git -printf '%p %T@ %s\n'");
    let before = files();
    world.sh("git config --global core.pager 'sed s/^/paged:/'");
    let shell = world.pane("shell");
    shell.send(&format!("cd ~/repo; TMPDIR=~/shell {PRODUCT} diff {}; echo code $?\r", pi.id));
    shell.wait_screen("code 0");
    shell.wait_screen("paged:+two");
    assert_eq!((world.path("ran").exists(), files(), world.sh("ls shell")), (false, before, String::new()));

    world.sh("git config --global core.pager false");
    shell.send(&format!("clear; {PRODUCT} diff {}; echo unpaged $?\r", pi.id));
    shell.wait_screen("unpaged 0");
    shell.wait_screen("+two");
}

#[test]
fn a_task_that_cannot_have_its_worktree_says_why_and_leaves_nothing_behind() {
    let world = installed();
    world.sh(&format!(
        "{REPOSITORY}; {}; git worktree add -qb taken ../tree; mkdir ../plain",
        commit_in(2024)
    ));
    world.write(".herdr/worktrees/repo/fix-login/old", "the user's");
    let made = || world.sh("cd repo; git branch; git worktree list; ls -R ~/.herdr/worktrees");
    let before = made();
    let cases: [(&[&str], i32, &str); 7] = [
        (&["repo", "--branch", "a b"], 2, "a name that git takes"),
        (&["repo", "--branch=--detach"], 2, "a name that git takes"),
        (&["repo", "--base", "main"], 2, "--base needs --branch"),
        (&["plain", "--branch", "new"], 1, "is in no git repository"),
        (&["tree", "--branch", "new", "--base", "nowhere"], 1, "has no commit nowhere"),
        (&["tree", "--branch", "taken"], 1, "it exists already"),
        (&["tree", "--branch", "fix/login"], 1, "cannot make the branch fix/login"),
    ];
    for (args, code, why) in cases {
        let ran = world.gentle(&[&["open"], args].concat());
        assert!(ran.code == code && ran.err.contains(why), "{args:?}: {ran:?}");
        assert_eq!(made(), before, "{args:?}");
    }
}
