"""Two replicas on PostgreSQL behind nginx, which ends TLS and adds a prefix, while jobs publish and replicas die."""

import json
import random
import shutil
import socket
import ssl
import subprocess
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

import hubs
import peers
from relays import wait_until
from support import Repo

pytestmark = pytest.mark.slow

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events {{}}
http {{
  access_log off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  upstream hub {{ {servers} }}
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate cert.pem; ssl_certificate_key key.pem;
    location /downwind/ {{ proxy_pass http://hub/; {more} }}
  }}
}}
"""


@contextmanager
def nginx(folder, ports, more=""):
    """Its URL, and the certificate to trust."""
    program = shutil.which("nginx", path="/usr/sbin") or shutil.which("nginx") or pytest.skip("nginx is not installed")
    folder.mkdir(exist_ok=True)
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    make += " -subj /CN=hub -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(make.split(), cwd=folder, check=True, capture_output=True)
    port, servers = peers.free_port(), "".join(f"server 127.0.0.1:{one} max_fails=0;" for one in ports)
    (folder / "nginx.conf").write_text(NGINX.format(port=port, servers=servers, more=more))

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(listens, 20)
            yield f"https://127.0.0.1:{port}/downwind", str(folder / "cert.pem")
        finally:
            process.kill()


def ask(url, certificate, method="GET", body=None, **headers):
    tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
    request = urllib.request.Request(url, body, {"Content-Type": "application/json", **headers}, method=method)
    try:
        answer = urllib.request.build_opener(urllib.request.ProxyHandler({}), tls).open(request)
    except urllib.error.HTTPError as error:
        answer = error
    with answer:
        return answer.status, answer.url, answer.read()


def test_publish_and_check_through_tls(hub, tmp_path, repo, monkeypatch):
    finance = Repo(tmp_path / "finance").commit({"q.sql": "select user_id from orders"})
    with nginx(tmp_path / "nginx", [hub.url.rpartition(":")[2]], "client_max_body_size 2k;") as (url, certificate):
        monkeypatch.setenv("DOWNWIND_HUB", url)
        assert "is not trusted" in finance.run("publish").err
        monkeypatch.setenv("SSL_CERT_FILE", certificate)
        # nginx adds no header by itself, and a hub with no tokens must still not open to all that it lets in.
        assert "answers only to localhost" in finance.run("publish").err
        monkeypatch.setenv("DOWNWIND_TOKEN", token := hub.token("ci", "--publish", "finance"))
        assert finance.run("publish").code == 0
        config = f'[[repos]]\nname = "hub"\nfacts = "{url}"'
        repo.commit({"db.sql": "create table orders (id int, user_id int)", "downwind.toml": config})
        assert repo.check()["ok"] and not repo.edit("db.sql", ", user_id int", "").check()["ok"]
        assert ask(f"{url}/", certificate, Accept="text/html", Authorization=f"Bearer {token}")[:2] == (
            200,
            f"{url}/map",
        )
        wide = ", ".join(f"c{random.Random(n).getrandbits(64):x}" for n in range(400))
        assert "client_max_body_size" in finance.commit({"wide.sql": f"select {wide} from orders"}).run("publish").err


def test_the_last_commit_wins_under_concurrent_publishes_and_kills(postgres_url, tmp_path):
    """Each repository has 12 commits in a row, whose jobs run in a random order and are retried as `publish` does."""
    chance, ports, progress = random.Random(3), [peers.free_port(), peers.free_port()], threading.Semaphore(0)
    jobs = [(f"repo{number}", commit) for number in range(6) for commit in range(12)]
    chance.shuffle(jobs)

    def sha(commit):
        return f"{commit + 1:02}" * 20

    def job(repo, commit):
        contract = f"apiVersion: v3.2.0\nkind: DataContract\nid: {repo}\nversion: 1.{commit}.0\nstatus: active\n"
        facts = {"format": 1, "repo": repo, "commit": sha(commit), "published_at": "2024-01-01T00:00:00Z"}
        facts["history"] = {"committed_at": "2024-01-01T00:00:00Z", "ancestors": [sha(n)[:12] for n in range(commit)]}
        facts["contracts"] = [{"path": "a.odcs.yaml", "system": repo, "text": contract + "schema: [{name: t}]"}]
        status = 502
        while status >= 500:
            status = ask(f"{url}/api/v1/repos/{repo}/facts", certificate, "PUT", json.dumps(facts).encode(), **auth)[0]
        progress.release()
        return status

    def got(path):
        return json.loads(ask(f"{url}/{path}", certificate, **auth)[2])

    with ExitStack() as stack, nginx(tmp_path / "nginx", ports) as (url, certificate), ThreadPoolExecutor(8) as pool:
        replicas = [stack.enter_context(hubs.running(postgres_url, tmp_path, "--port", port)) for port in ports]
        auth = {"Authorization": f"Bearer {replicas[0].token('root', '--admin')}"}
        answers = []
        for turn in range(4):
            answers += [pool.submit(job, *one) for one in jobs[turn::4]]
            assert all(progress.acquire(timeout=60) for _ in range(4 if turn == 0 else 18))
            replicas[turn % 2].process.kill()
            replicas[turn % 2].process.join()
            replicas[turn % 2] = stack.enter_context(hubs.running(postgres_url, tmp_path, "--port", ports[turn % 2]))
        assert {one.result(60) for one in answers} == {200, 409}
        assert [one["commit"] for one in got("api/v1/repos")["repos"]] == [sha(11)] * 6
        log = [one for one in reversed(got("api/v1/log?limit=1000")["writes"]) if one["action"] == "publish"]
        for repo in {repo for repo, _ in jobs}:
            kept = [one["detail"] for one in log if one["about"] == repo]
            assert kept == sorted(kept)
            # The facts, the subject and the log are one transaction.
            assert got(f"subjects/{repo}.t/versions") == list(range(1, len(set(kept)) + 1))
            assert got(f"subjects/{repo}.t/versions/latest")["metadata"]["properties"]["contractVersion"] == "1.11.0"
        assert replicas[0].ask("GET /api/v1/facts", **auth).body == replicas[1].ask("GET /api/v1/facts", **auth).body
