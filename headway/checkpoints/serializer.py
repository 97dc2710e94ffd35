"""Compresses checkpoints. Each repeats the names of the state's keys, so zlib is given those up front."""

import zlib
from typing import Any

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

COMPRESSED_FROM = 200  # bytes

# A preset dictionary is part of the stored format, so it never changes. A new one needs a new suffix.
_VALUES = (
    b"\xb0updated_channels\xadversions_seen\xa9__input__\x80\xa9__start__\x81\xa9__start__\xa4plan\x81"
    b"\xa3act\x80\xa7observe\x81\xabdetect_loop\x81\xa7reflect\x81\xaebranch:to:plan\xb5branch:to:detect_loop"
    b"\x87\xa1v\x04\xa2ts\xd9 20+00:00\xa2id\xd9$\xaechannel_values\xde\x00\xa4goal"
    b"\xa5brief\x85\xa8language\xa2en\xa5words\xc0\xa7columns\x90\xa5files\x90\xadneeds_sources\xc3\xa5tasks"
    b"\x87\xa7purpose\xa4args\x81\xa5query\xa5after\x90\xa5times\x01\xa6status\xa4done\xa2id\xa4tool\xa6search"
    b"\xa6status\xa5ready\xa8findings\x90\xa8evidence\x83\xa2id\xa6source\xa4text\xa5draft\xa0\xa6recent"
    b"act: T: okreflect: \xa6run_id\xd9$\xa4head\xaa\xa4next\xa3act"
    b"\xa5usage\x86\xabmodel_calls\xaatool_calls\xacinput_tokens\xadoutput_tokens\xa8cost_usd\xa7seconds\xcb"
    b"\xa8finished\x90\xa5guard\x86\xa5found\xc3\xa6barren\x00\xacvain_lookups\x00\xa8warnings\x00"
    b"\xa8failures\x80\xa9withdrawn\x80\xa7verdict\xc0\xa6health\x80\xa8sections\x90\xa8question\xc0"
    b"\xa4halt\xc0"
    b"\xa8repaired\xc2\xa9knowledge\xc3\xa6status\xa7running\xa6reason\xa0\xa6answer\xa0\xa7sources\x90"
    b"\xa5files\x90\xa8chatting\xc2\xae__pregel_tasks\x91\x93\xaflanggraph.types\xa4Send\x92\xa3act\x8a"
    b"\xa3key\xa5share\x01\xa4task\xa7refusal\xc0\xa6health\x80\xa5words\x00\xb0channel_versions\xde\x00"
)
_CHANNELS = (
    b"__start__ goal branch:to:plan run_id brief tasks findings guard health verdict sections question halt "
    b"repaired knowledge status reason answer sources files chatting head usage recent evidence draft next "
    b"finished __pregel_tasks branch:to:observe branch:to:detect_loop branch:to:reflect"
)
# Each channel's name and version, as MessagePack spells them.
_VERSIONS = b"".join(bytes([0xA0 + len(name)]) + name + b"\xd9 %032d" % 3 for name in _CHANNELS.split())
DICTIONARIES = {"zlib": b"", "zlib2": _VALUES + _VERSIONS}  # by the suffix of the stored type


class CompressingSerializer(JsonPlusSerializer):
    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        kind, data = super().dumps_typed(obj)
        if len(data) <= COMPRESSED_FROM:
            return kind, data
        compressor = zlib.compressobj(zdict=DICTIONARIES["zlib2"])
        return f"{kind}+zlib2", compressor.compress(data) + compressor.flush()

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        kind, _, suffix = data[0].partition("+")
        if suffix in DICTIONARIES:
            data = kind, zlib.decompressobj(zdict=DICTIONARIES[suffix]).decompress(data[1])
        return super().loads_typed(data)
