"""Starts wyoming-openwakeword's server, and prints the wake word that it hears in each WAV file."""

import asyncio
import json
import subprocess
import sys
import time
import wave
from pathlib import Path

from wyoming.audio import AudioStart, AudioStop, wav_to_chunks
from wyoming.client import AsyncUnixClient
from wyoming.wake import Detect, Detection

NAMES = ["alexa", "hey_jarvis"]
SOCKET = Path("wake.socket").absolute()


async def heard_in(file):
    async with AsyncUnixClient(SOCKET) as client:
        await client.write_event(Detect(NAMES).event())
        with wave.open(file) as sound:
            await client.write_event(AudioStart(sound.getframerate(), 2, 1).event())
            for chunk in wav_to_chunks(sound, 1024):
                await client.write_event(chunk.event())
                await asyncio.sleep(0.05)  # As fast as a microphone gives them.
        await client.write_event(AudioStop().event())
        event = await client.read_event()
    return Detection.from_event(event).name if Detection.is_type(event.type) else None


command = [sys.executable, "-m", "wyoming_openwakeword", f"--uri=unix://{SOCKET}"]
with subprocess.Popen([*command, *(f"--preload-model={name}" for name in NAMES)]) as server:
    try:
        while server.poll() is None and not SOCKET.exists():
            time.sleep(0.1)
        print(json.dumps([asyncio.run(heard_in(file)) for file in sys.argv[1:]]))
    finally:
        server.kill()
