"""A lab's own pictures: coloured discs, which no part of cyborg has drawn."""

import random

from PIL import Image, ImageDraw

COLOURS = {"ripe": (210, 40, 30), "unripe": (60, 170, 50)}


def fruit(folder, count, sorted_by_answer=True, size=(160, 120)):
    """Save that many, and return each one's file name with its answer."""
    rng, rows = random.Random(0), []
    for number in range(count):
        answer = list(COLOURS)[number % 2]
        picture = Image.new("RGB", size, (number % 256, number // 256 * 16, 230))
        x, y, radius = (rng.uniform(0.3, 0.7) * each for each in (*size, min(size) / 2))
        ImageDraw.Draw(picture).circle((x, y), radius, COLOURS[answer])
        path = folder / (answer if sorted_by_answer else "") / f"IMG {number:04}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(path, quality=95)
        rows.append((path.name, answer))
    return rows
