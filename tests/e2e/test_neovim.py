"""The Neovim plugin, in a real headless Neovim."""

import json
import os
import shutil
import signal

import pytest

from support import BUILD, CACHE, ROOT, until
from support.standin import asking

NVIM = CACHE / "bin/nvim"
PLUGIN = BUILD / "share/subagentd/editors/nvim"


class Neovim:
    def __init__(self, box):
        self.box, self.socket = box, box.root / "nvim.sock"
        options = ("-n", "-i", "NONE", "-u", ROOT / "tests/support/neovim.lua", "--cmd", f"set rtp+={PLUGIN}")
        self.child = box.popen(NVIM, "--headless", "--listen", self.socket, *options)
        until(self.socket.exists, "Neovim to listen")
        self.until("vim.v.vim_did_enter == 1")

    def lua(self, expression):
        code = f"vim.json.encode({{ ({expression}) }})".replace("'", "''")
        printed = self.box.run(NVIM, "--clean", "--server", self.socket, "--remote-expr", f"luaeval('{code}')").stdout
        return next(iter(json.loads(printed)), None)

    def until(self, expression):
        try:
            return until(lambda: self.lua(expression))
        except TimeoutError:
            raise AssertionError(f"never true: {expression}\n{self.lua('notes')}\n{self.text[:2000]}") from None

    def command(self, line):
        self.lua(f"vim.cmd([==[{line}]==])")

    def press(self, keys):
        self.lua(f"vim.api.nvim_feedkeys(vim.keycode([==[{keys}]==]), 'xt', false)")

    def reply(self, prompt, text):
        assert prompt in self.until("questions[1] and questions[1].prompt")
        self.lua(f"table.remove(questions, 1).reply([==[{text}]==])")

    def notified(self, text):
        self.until(f"table.concat(notes, ' '):find([==[{text}]==], 1, true)")

    def shows(self, text):
        self.until(f"table.concat(vim.fn.getline(1, '$'), '\\n'):find([==[{text}]==], 1, true)")

    def status_is(self, text):
        line = "%{v:lua.require'subagent'.statusline()}"
        self.until(f'vim.api.nvim_eval_statusline("{line}", {{}}).str == "{text}"')

    @property
    def text(self):
        return "\n".join(self.lua("vim.fn.getline(1, '$')"))


@pytest.fixture
def nvim(box, standin):
    if not NVIM.exists():
        pytest.skip("nvim is not installed; `./dev tools nvim` says why")
    editor = Neovim(box)
    yield editor
    assert editor.lua("vim.v.errmsg") == ""


def test_spawn_and_send_carry_the_selection_or_the_buffer(box, standin, nvim):
    box.manage_daemon = False
    nvim.lua("require('subagent').setup({ spawn = { harness = 'standin' } })")
    nvim.command(f"edit {box.write('main.py', 'one')} | call append(1, ['two é', '```', 'four'])")
    nvim.press('ggjVj:Subagent spawn general Explain  "this" | %<CR>')
    nvim.notified("explain-this: done")
    ref = box.json("list")[0]["id"]
    nvim.command("%Subagent send")
    nvim.reply("Send to explain-this", "And all of it")
    nvim.notified("as prompt 2")
    box.wait(ref)
    first, second = standin.prompts(ref)
    assert "main.py, lines 2-3:\n````python\ntwo é\n```\n````" in first
    assert first.endswith('Explain  "this" | %')
    assert "one\ntwo é\n```\nfour" in second
    assert "VIMRUNTIME" not in standin.launches(ref)[0]["environment"]
    nvim.command("Subagent spawn")
    nvim.reply("Role", "general")
    nvim.reply("Prompt for general", "Second")
    nvim.notified("second: done")
    for line, words in [("Subagent s", ["send", "show", "spawn", "stop"]), ("%Subagent spawn r", ["reviewer"])]:
        assert nvim.lua(f"vim.fn.getcompletion('{line}', 'cmdline')") == words
    assert nvim.lua("vim.fn.getcompletion('Subagent show e', 'cmdline')") == ["explain-this"]
    for line, error in [("spawn generl x", 'did you mean "general"'), ("show nobody", "nobody"), ("sho", "no command")]:
        nvim.command(f"Subagent {line}")
        nvim.notified(error)


def test_the_list_is_live_and_answers_what_was_shown(box, standin, nvim):
    box.wait(box.spawn("echo old news", "--name", "earlier"))
    nvim.command("Subagent")
    nvim.shows("earlier")
    long = "Bash: rm two" + " and more" * 40 + " last"
    steps = [asking("permission", "Bash: rm one"), asking("permission", long), asking("question", "Port?")]
    ref = standin.spawn("\n".join(steps), "--name", "curious")
    nvim.notified("curious: blocked (Bash: rm one)")
    nvim.status_is("1 blocked, 1 done")
    assert nvim.text.index("curious") < nvim.text.index("earlier")
    assert "earlier" in nvim.lua("vim.fn.getline('.')")
    nvim.press("ka")
    box.ctl("answer", ref, "deny")
    nvim.shows("rm two")
    nvim.reply("rm one", "allow")
    nvim.notified("no longer pending")
    nvim.press("a")
    nvim.until("vim.endswith(vim.fn.bufname(), '/request')")
    assert nvim.text == long
    nvim.reply("rm two", "allow")
    nvim.shows("Port?")
    nvim.command("Subagent answer curious 8080")
    nvim.status_is("2 done")
    nvim.press("<CR>")
    nvim.shows("got deny\ngot allow\ngot 8080")
    assert not any("earlier" in note for note in nvim.lua("notes"))


def test_a_long_answer_the_diff_and_the_merge(box, nvim):
    box.repo()
    box.wait(box.spawn("echo new >notes; seq 200000", "--worktree", "--name", "writer"))
    nvim.command("Subagent show writer")
    nvim.until("vim.fn.getline('$') == '200000' and vim.fn.line('$') == 200000")
    nvim.command("Subagent diff")
    nvim.shows("+++ b/notes\n@@ -0,0 +1 @@\n+new")
    assert nvim.lua("{ vim.bo.filetype, vim.bo.modifiable }") == ["diff", False]
    nvim.command("Subagent merge")
    nvim.reply("Merge writer", "squash")
    nvim.notified("Merged into main")
    assert (box.work / "notes").read_text() == "new\n"


def test_attach_and_stop(box, standin, nvim):
    ref = standin.spawn('$ echo listening >/dev/tty; read line; echo "got $line"', "--name", "manual")
    nvim.command(f"let $TMUX = 'outer,1,0' | Subagent attach {ref}")
    nvim.shows("listening")
    nvim.lua("vim.fn.chansend(vim.bo.channel, 'by hand\\r')")
    assert box.wait(ref) == "got by hand"
    nvim.lua("vim.fn.chansend(vim.bo.channel, '\\2d')")
    nvim.until("vim.fn.tabpagenr('$') == 1")
    box.ctl("run", "--name", "chore", f"echo started; {box.latch().command}")
    box.spawn("true", "--after", "chore", "--name", "next")
    nvim.command("Subagent show next")
    nvim.notified("next is queued: waiting for")
    nvim.command("Subagent stop chore")
    nvim.reply("Stop chore?", "stop")
    nvim.notified("chore: finished (exit 143")


def test_it_outlasts_the_daemon(box, standin, nvim):
    latch = box.latch()
    standin.spawn(f"$ {latch.command}", "--name", "slow")
    nvim.command("Subagent list")
    nvim.status_is("1 working")
    box.kill()
    nvim.shows("The daemon has gone")
    nvim.status_is("")
    latch.open()
    assert not box.answers()
    box.start()
    nvim.status_is("1 done")
    box.restart(signal.SIGTERM)
    box.spawn("exit 1", "--name", "later")
    nvim.shows("1 done, 1 failed")
    assert [note.partition(" (")[0] for note in nvim.lua("notes")] == ["slow: done", "later: failed"]


def test_an_agents_text_stays_text(box, standin, nvim):
    box.repo()
    modeline = "vim: set tabstop=13 :"
    box.write(box.root / "hostile", f"be\x1b]2;stolen\x07fo\x1b[41mre\x9b\r %{{x}}\n{modeline}\n")
    cat = f"cat {box.root}/hostile"
    nvim.command(f"call setline(1, '{modeline}') | doautocmd BufRead")
    assert nvim.lua("vim.bo.tabstop") == 13, "the check below could not fail"
    nvim.command("set tabstop=8 | lua require('subagent').setup()")
    ref = box.spawn(f"{cat}; {cat} >file", "--worktree", "--name", "writer")
    box.wait(ref)
    box.ctl("run", "--wait", "--name", "chore", cat)
    box.until_status(standin.spawn(asking("question", f"$({cat})"), "--name", "curious"), state="blocked")
    for words, kind in [("show writer", "answer"), ("diff writer", "diff"), ("logs chore", "log"), ("list", "list")]:
        nvim.command(f"Subagent {words}")
        nvim.until(f"vim.endswith(vim.fn.bufname(), '/{kind}')")
        nvim.shows("before %{x}")
        nvim.command("doautocmd BufRead")
        assert modeline in nvim.text
        assert nvim.lua("vim.bo.tabstop") != 13
    nvim.notified("curious: blocked (before %{x}")


def test_it_finds_the_socket_as_subagentctl_does(box, nvim):
    # Only the path is worked out, on an account and a /run that are made up.
    def socket(home, logged_in):
        nvim.command(f"lua vim.uv.os_get_passwd = function() return {{ homedir = '{home}' }} end")
        nvim.command(f"lua vim.uv.fs_stat = function() return {'{}' if logged_in else 'nil'} end")
        return nvim.lua("require('subagent.config').socket()")

    assert socket(box.home, True) == str(box.socket)
    nvim.command("unlet $XDG_RUNTIME_DIR")
    assert socket(box.home, True) == f"/run/user/{os.getuid()}/subagentd/control.sock"
    assert socket("/elsewhere", True) == socket(box.home, False) == f"/tmp/subagentd-{os.getuid()}/control.sock"


def test_health_and_help(box, nvim):
    nvim.command("checkhealth subagent")
    nvim.shows("No daemon listens")
    box.start()
    nvim.command("bwipeout | checkhealth subagent")
    nvim.shows(f"answers on {box.socket}")
    assert "ERROR" not in nvim.text
    nvim.command("help subagent-list")
    nvim.shows("THE LIST")
    copy = shutil.copytree(PLUGIN / "doc", box.root / "doc")
    nvim.command(f"helptags {copy}")
    assert (copy / "tags").read_text() == (PLUGIN / "doc/tags").read_text()
