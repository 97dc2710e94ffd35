import asyncio
import sys
from functools import partial

from headway.background import wait
from headway.settings import Settings
from headway.tools.web import http
from headway.tools.web.urls import Sites
from tests.standins.server import Reply, Server


def test_pages_fetched_at_once_through_a_new_cache_all_arrive(tmp_path, request):
    async def fetch(n, settings):
        await asyncio.sleep(n * 0.0007)  # so that look-ups meet the cache's set-up and its first writes
        return (await http.download(f"{site.url}/{n}", settings, Sites())).status

    async def fetch_all(settings):
        return await asyncio.gather(*(fetch(n, settings) for n in range(16)))

    request.addfinalizer(partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1e-5)
    with Server(lambda _: Reply("<p>Here.</p>", headers={"ETag": "a"})) as site:
        for home in range(15):
            settings = Settings(home=tmp_path / str(home), allow_hosts=["127.0.0.1"])
            assert wait(fetch_all(settings)) == [200] * 16
