//! Shell in the string literals of Babashka, Python and JavaScript.

use super::{STOP, audit, crew};
use crate::support::{Project, text};

fn launching(name: &str, code: impl AsRef<[u8]>) -> Project {
    let project = Project::with(&[("start", &format!("#!/bin/sh\n./{name}\n")), ("stop.sh", STOP)]);
    project.write(name, code);
    project
}

/// Each finding in the launcher, as its rule and the first `length` characters that it points at.
fn found(name: &str, code: &str, length: usize, args: &[&str]) -> Vec<String> {
    let report = audit(&launching(name, code), &[&["--no-run"], args].concat()).json();
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["path"] == name);
    let describe = |finding: &serde_json::Value| {
        let [line, column] =
            ["line", "column"].map(|it| finding[it].as_u64().unwrap() as usize - 1);
        let code: String =
            code.lines().nth(line).unwrap().chars().skip(column).take(length).collect();
        assert!(text(&finding["message"]).contains("literals only"), "{finding}");
        format!("{} {code}", text(&finding["rule"]))
    };
    findings.map(describe).collect()
}

#[track_caller]
fn assert_each(name: &str, cases: &[&str], expected: &[&str]) {
    let length = expected.first().map_or(9, |it| it.split_once(' ').unwrap().1.len());
    let wrong = |code: &&str| {
        let found = found(name, code, length, &[]);
        (found != expected).then(|| format!("{code}\n  gives {found:?}"))
    };
    let wrong: Vec<String> = cases.iter().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn zsh_text_in_python() {
    let cases = [
        r#"subprocess.run(["tmux", "send-keys", "-t", s, "é='ü'; serve &!", "Enter"])"#,
        r#"helpers.send_to_pane(session, "serve &!")"#,
        r#"server.cmd("send-keys", "-t", s, "serve &!", "Enter")"#,
        r#"imported(["-S", socket, "new-window", "serve &!"])"#,
        r#"subprocess.run([TMUX_BIN, "send-keys", "-t", s, "serve &!", "Enter"])"#,
        r#"os.system("serve \"a\\b\" &!")"#,
        r#"subprocess.Popen(f"serve {port:#x} {{a}} {d['k']} &!", shell=True)"#,
        r#"subprocess.call("serve %s &!" % shlex.quote(a), shell=True, executable="/bin/bash")"#,
        r#"sp.run(("bash", "-c", "serve {} {n} &!".format(a, n=1)))"#,
        r#"os.system(f"tmux send-keys -t {s} {shlex.quote('serve &!')} Enter")"#,
        r#"pane.send_keys(r"serve \d" " &!" if quiet else "serve")"#,
        "run(['sh', '-c', '''\n  cd /\n  serve &!\n'''])",
        "parts = ['serve']\nparts.append('&!')\nos.system(' '.join(parts))",
        "SUFFIX = ' &!'\nclass A:\n  def line(self, a: str) -> str:\n    return a + SUFFIX\n  def go(self):\n    os.system(self.line('serve'))",
        "def tmux(*args):\n  subprocess.run(['tmux', '-L', 'x', *args])\ndef send(s, keys):\n  tmux('send-keys', '-t', s, keys, 'C-m')\nsend('a', 'ls')\nsend('b', keys='serve &!')",
        "argv = ['tmux', 'new-window']\nargv += ['-d', 'serve &!']\nif ok: subprocess.check_call(argv)",
        "print 'a' (\n)\nx = = 1\nos.system('serve &!')",
        "\u{feff}x = 1\r\nos.system('serve &!')\r\n",
    ];
    assert_each("a.py", &cases, &["zsh-disown &!"]);
}

#[test]
fn zsh_text_in_javascript() {
    let cases = [
        r#"execSync(`serve ${a ? `${b}` : "}"} &!`);"#,
        r#"const re = /["'`]/g; cp.exec('serve ' + a + ' &!', () => {});"#,
        r#"spawnSync("tmux", ["send-keys", "-t", s, "serve &!", "Enter"], { stdio: "inherit" });"#,
        r#"require("child_process").spawn("serve &!", { shell: true })"#,
        "let line = 'serve'\nif (first) {\n  line += ' &!'\n}\nawait execa('tmux', ['new-window', line])",
        "const line = (a) => [a, '&!']\n  .join(' ')\nroles.forEach((r) => { execFileSync('bash', ['-c', line(r)]) })",
        "class A {\n  async go(keys) { /* it's */ execSync(`tmux send-keys -t a '${keys}' Enter`) }\n}\na.go('serve &!')",
        "function main() { try { execSync(jobs.web) } catch (e) {} }\nconst jobs = { web: 'serve &!', n: 1 }",
    ];
    assert_each("a.mjs", &cases, &["zsh-disown &!"]);
}

#[test]
fn zsh_text_in_typescript() {
    let cases = [
        "function go(line: string, n?: number): void { execSync(line!) }\ngo('serve &!')",
        "const argv: Array<string> = ['new-window', 'serve &!'] as const\nspawn<T>('tmux', argv)",
        "class A { private line: string = 'serve &!'\n  go<T>(): void { execSync(this.line) } }",
        "const tmux = (...a: string[]): R => spawn('tmux', a)\ntmux('new-window', 'serve &!')",
        "const { line = 'serve &!' }: Options = options\nexecSync(line)",
    ];
    assert_each("a.ts", &cases, &["zsh-disown &!"]);
    // Without an extension, nothing says which of the two `bun` is to run.
    assert_each("a", &[&format!("#!/usr/bin/env bun\n{}", cases[0])], &["zsh-disown &!"]);
}

#[test]
fn zsh_text_in_babashka() {
    let cases = [
        r#"(sh "tmux" "send-keys" "-t" s (str "serve \"" a "\" &!") "Enter")"#,
        r#"(def c \") (def r #"\"") (p/shell {:continue true} "bash" "-c" (format "serve %s &!" a))"#,
        r#"(defn line [a] (cond-> a first? (str " &!"))) (let [l (line "serve")] (sh "sh" "-c" l))"#,
        r#"(defn tmux [& args] (apply process/sh "tmux" args)) (tmux "new-window" "serve &!")"#,
        r#"(def ^:private line "serve &!") (run! #(sh "sh" "-c" #_"ls" line) roles)"#,
        r#"(defn argv [] ["bash" "-c" (str/join " " ["serve" (when x "&!")])])"#,
    ];
    assert_each("a.bb", &cases, &["zsh-disown &!"]);
}

#[test]
fn text_that_no_other_shell_gets_is_left_alone() {
    let python = [
        r#"subprocess.run(["zsh", "-c", "serve ${a:l} &!"])"#,
        r#"subprocess.run("serve &!", shell=True, executable="/bin/zsh")"#,
        r#"subprocess.run(["serve", "&!"])"#,
        r#"subprocess.run("serve &!", shell=False, input="shell=True")"#,
        "\"\"\"os.system('serve &!')\"\"\"\n# os.system('serve &!')\nprint('serve &!')",
        r#"os.system(f"serve '&!' {a!r} &")"#,
        r#"run(["tmux", "send-keys", "-t", s, "Read the plan (all of it) and begin", "Enter"])"#,
        r#"run(["tmux", "-L", name, "kill-session", "-t", session])"#,
    ];
    assert_each("a.py", &python, &[]);
    let javascript =
        ["/x/.exec('serve &!'); db.exec('a &!')", "execSync(`echo ${a ? b :l}`) // exec('a &!')"];
    assert_each("a.js", &javascript, &[]);
    let babashka = [r#"; (sh "sh" "-c" "a &!")"#, r#"#_(sh "sh" "-c" "a &!") (println "a &!")"#];
    assert_each("a.bb", &babashka, &[]);
}

#[test]
fn the_teardown_suffix() {
    let expected = ["teardown-on-exit tmux kill"];
    let python = "for r in roles:\n  run(['tmux', 'new-window', f'agent {r}; tmux kill-server'])";
    assert_each("a.py", &[python], &expected);
    let javascript = "for (const r of roles) {\n  let line = `agent ${r}`\n  if (r === lead) line += '; tmux kill-server'\n  spawnSync('tmux', ['send-keys', '-t', r, line, 'Enter'])\n}";
    assert_each("a.js", &[javascript], &expected);
    let babashka = r#"(defn line [r] (str "agent " r "; exec " (sq (str (fs/path dir "stop.sh"))) " " all))
        (doseq [r roles] (sh "tmux" "send-keys" "-t" r (line r) "Enter"))"#;
    assert_each("a.bb", &[babashka], &["teardown-on-exit exec"]);
    let harmless = [
        "for r in roles:\n  run(['tmux', 'new-session', '-d', '-s', r, f'agent; tmux kill-session -t {r}'])",
        "def stop():\n  run(['./stop.sh', socket, *names])\nrun(['tmux', 'new-window', 'agent'])",
    ];
    assert_each("a.py", &harmless, &[]);
}

#[test]
fn a_finding_gets_the_drill_of_the_script_that_starts_its_launcher() {
    let code =
        "for r in roles:\n  run(['tmux', 'new', '-d', '-s', r, 'claude -c; tmux kill-server'])";
    let text = launching("a.py", code).shdrift(&["audit", "--no-run"]).stdout;
    let advice = "run `shdrift drill --stub claude --victim '^claude' -- ./start`";
    assert!(text.contains(advice), "{text}");
}

#[test]
fn zsh_by_name_is_a_finding_only_when_another_shell_is_asked_about() {
    let cases = [
        ("a.py", "run(['zsh', '-c', text])"),
        ("a.js", "execSync(`zsh -lc '${text}'`)"),
        ("a.bb", "(defn argv [text] [\"zsh\" \"-c\" text])"),
    ];
    for (name, code) in cases {
        assert_eq!(found(name, code, 3, &["--shell", "bash"]), ["hard-coded-zsh zsh"]);
        assert_eq!(found(name, code, 3, &["--shell", "bash,zsh"]), [""; 0]);
        assert_eq!(found(name, code, 3, &[]), [""; 0]);
    }
}

#[test]
fn findings_are_proven_and_only_audit_makes_them() {
    let project = crew();
    let outcome = audit(&project, &["--ignore", "chain"]).expect_status(1);
    assert_eq!(outcome.findings(), ["launch.py:5 teardown-on-exit", "launch.py:5 zsh-disown"]);
    assert_eq!(outcome.json()["findings"][1]["proof"]["verdict"], "differs");
    project.check(&["--select", "teardown-on-exit,zsh-disown"]).expect_status(0);
}

#[test]
fn only_launchers_that_are_reached_or_named_are_read() {
    let project = launching("a.py", "subprocess.run(['node', os.path.join(HERE, 'b.js')])");
    project.write("b.js", "execSync('serve &!')");
    project.write("c.js", "execSync('serve &!')");
    assert_eq!(audit(&project, &["--no-run"]).findings(), ["b.js:1 zsh-disown"]);
    assert_eq!(audit(&project, &["--no-run", "c.js"]).findings(), ["c.js:1 zsh-disown"]);
    project.write("shdrift.toml", "exclude = [\"b.js\"]\n");
    assert_eq!(audit(&project, &["--no-run"]).findings(), [""; 0]);
}

#[test]
fn selection_directives_and_the_baseline_apply() {
    let project = crew();
    assert_eq!(
        audit(&project, &["--select", "lifecycle"]).findings(),
        ["launch.py:5 teardown-on-exit"]
    );
    project.shdrift(&["audit", "--write-baseline", "known.json"]).expect_status(0);
    project.write("launch.py", format!("\n\n{}os.system('new &!')\n", project.read("launch.py")));
    let new = audit(&project, &["--baseline", "known.json", "--ignore", "chain"]);
    assert_eq!(new.findings(), ["launch.py:10 zsh-disown"]);
    let ignored = [
        ("a.py", "os.system('serve &!')  # shdrift ignore=zsh-disown"),
        ("a.js", "// shdrift ignore=portability\nexecSync(\n'serve &!')"),
        ("a.bb", ";; shdrift ignore-file=zsh-disown\n\n(def a 1)\n(sh \"sh\" \"-c\" \"serve &!\")"),
    ];
    for (name, code) in ignored {
        assert_eq!(audit(&launching(name, code), &[]).expect_status(0).json()["ignored"], 1);
    }
}

#[test]
fn broken_and_extreme_launchers_are_survived() {
    let repeated =
        ["(", "[", "`${", "f'{", "a.b()", "a+", "x=>", "if(a)", "a?b:", "*", "def a():", "(-> "];
    let mut texts: Vec<Vec<u8>> = repeated.iter().map(|it| it.repeat(5000).into()).collect();
    texts.push(b"os.system('\xff\xfe {\\".into());
    texts.push(b"def a(x): return a(x) + a(x) + x\nos.system(a(b))\nb = b + b\nrun(b)".into());
    texts.push(
        b")]} = => ? : . , ; % / ''.join() ''.format() run() (apply) (let) (case) (sh)".into(),
    );
    for (name, text) in
        ["a.py", "a.js", "a.bb"].iter().flat_map(|it| texts.iter().map(move |text| (it, text)))
    {
        audit(&launching(name, text), &["--no-run"]).expect_status(0);
    }
    let report = audit(&launching("a.js", " ".repeat(600_000)), &[]).expect_status(0).json();
    assert_eq!(report["not_covered"][0]["reason"], "JavaScript: larger than 512 KiB");
}
