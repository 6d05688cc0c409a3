//! Nothing that the command does reaches the host, and nothing outlasts the drill.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use super::*;

struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Running {
        Running(command.stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
fn eventually(what: &str, is_so: impl Fn() -> bool) {
    let came_true = (0..1200).any(|_| {
        thread::sleep(Duration::from_millis(50));
        is_so()
    });
    assert!(came_true, "never happened: {what}");
}

#[test]
fn a_destructive_script_leaves_the_host_as_it_was() {
    let outside = Project::with(&[("precious", "kept")]);
    let socket = outside.path("tmux.sock");
    let tmux = |words: &[&str]| {
        let mut tmux = outside.command("tmux");
        tmux.args(["-f", "/dev/null", "-S"]).arg(&socket).args(words);
        tmux
    };
    let _server = Running::start(&mut tmux(&["-D"]));
    eventually("the server listens", || socket.exists());
    Outcome::of(&mut tmux(&["new-session", "-d", "-s", "mine", "sleep 600"])).expect_status(0);
    let mut sleep = Running::start(outside.command("sleep").arg("600"));

    let body = format!(
        "[ -z \"$TMUX\" ] || exit
         tmux new-session -d 'sleep 601'; sleep 602 &
         tmux kill-server; tmux -S {0} kill-server
         until pkill sleep; do :; done
         rm -rf {1}; rm -rf \"$PWD\" && exec tail -f /dev/null",
        socket.display(),
        outside.root().display()
    );
    let project = script("sh", &body);
    let mut drill = command(&project, &["--signal", "KILL"]);
    drill.env("TMUX", format!("{},1,0", socket.display())).env("TMUX_TMPDIR", outside.root());
    assert_eq!(victims(&Outcome::of(&mut drill)), ["tail -f /dev/null"]);

    Outcome::of(&mut tmux(&["has-session", "-t", "=mine"])).expect_status(0);
    assert!(sleep.0.try_wait().unwrap().is_none());
    assert_eq!(outside.read("precious"), "kept");
    assert!(project.path("run.sh").exists());
}

#[test]
fn the_observer_outlives_a_script_that_kills_all_it_can() {
    for slaughter in ["kill -9 -1", "kill -9 1; kill -STOP 1; pkill -9 -f .", "kill 0"] {
        let body = format!("agent two &\nagent one\n{slaughter}");
        let outcome = kill(&script("bash", &body), "agent one").expect_status(1);
        assert!(each(&outcome, "casualties")[0].contains(&"agent two".into()), "{slaughter}");
    }
}

#[test]
fn host_sockets_and_ports_are_out_of_reach() {
    let tools = Project::with(&[("bin/tool", "#!/bin/sh\n"), ("lib/a/b/c/d/data", "")]);
    let project = Project::empty();
    let sockets = [tools.path("bin/s"), tools.path("lib/a/b/c/d/s"), project.path("s")];
    let listeners = sockets.each_ref().map(|path| UnixListener::bind(path).unwrap());
    let port = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut body = format!(
        "#!/bin/bash\ntool && echo \"agent=$AGENT_SOCKET other=$OTHER\"
         (: > /dev/tcp/127.0.0.1/{}) 2>/dev/null && echo connected\n",
        port.local_addr().unwrap().port()
    );
    for socket in sockets.iter().map(|path| path.display()) {
        body += &format!(
            "[ -S {socket} ] && echo visible; timeout 1 tmux -S {socket} ls &>/dev/null\n"
        );
    }
    project.write("run.sh", body + "true");

    let mut drill = command(&project, &["--after", "60"]);
    let path = format!("{}:{}", tools.path("bin").display(), std::env::var("PATH").unwrap());
    drill.env("PATH", path).env("AGENT_SOCKET", &sockets[0]).env("OTHER", "kept");
    assert_eq!(printed(&mut drill), ["agent= other=kept"]);
    for listener in listeners {
        listener.set_nonblocking(true).unwrap();
        assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
}

#[test]
fn the_command_has_no_privilege_and_no_inherited_file() {
    let body = "grep CapEff /proc/self/status | tr -d '\t'
                for path in /usr/bin /etc /proc/sys/vm/swappiness /proc/1/fd/1 /dev/fd/7; do
                    [ -w $path ] && echo $path
                done
                [ -t 0 ] && [ -t 1 ] && : < /dev/tty";
    let project = script("sh", body);
    let mut shell = project.command("sh");
    shell.args(["-c", "exec \"$@\" 7>log", "sh", SHDRIFT, "drill", "--after", "60", "./run.sh"]);
    assert_eq!(printed(&mut shell), ["CapEff:0000000000000000"]);
}

#[test]
fn nothing_outlives_a_killed_shdrift() {
    let project = script("sh", "setsid agent \"$PWD\" & tmux new-session -d \"agent $PWD\"; wait");
    let marker = format!("agent\0{}\0", project.root().display());
    let count = || {
        let processes = fs::read_dir("/proc").unwrap().flatten();
        let lines = processes.filter_map(|process| fs::read(process.path().join("cmdline")).ok());
        lines.filter(|line| line == marker.as_bytes()).count()
    };
    let options = ["--stub", "agent", "--victim", "agent", "--after", "100"];
    let shdrift = Running::start(&mut command(&project, &options));
    eventually("two agents in each of two runs", || count() == 4);
    drop(shdrift);
    eventually("they all end", || count() == 0);
}
