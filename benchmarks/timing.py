"""Time calls beside each other, with default threads."""

import multiprocessing
from time import perf_counter, sleep


def seconds(call, repeats=3):
    """Return the best of a few runs, or the only one if it is slow."""
    # Idle BLAS threads spin for a moment, and would slow what comes next.
    sleep(0.2)
    times = []
    while len(times) < repeats and sum(times) < 5:
        began = perf_counter()
        call()
        times.append(perf_counter() - began)
    return min(times)


def _report_time(pipe, function, arguments):
    call = function(*arguments)
    pipe.send("ready")
    pipe.send(seconds(call))


def seconds_within(limit, function, *arguments):
    """Time the call that ``function`` prepares, in a process that can be stopped."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_report_time, args=(theirs, function, arguments))
    process.start()
    theirs.close()
    try:
        ours.recv()
        return ours.recv() if ours.poll(limit) else f"over {limit} s"
    except EOFError:
        return "failed"
    finally:
        process.kill()


def row(*cells):
    """Print a row of a Markdown table."""
    texts = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("|", " | ".join(texts), "|", flush=True)
