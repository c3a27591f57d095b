import sys

from evaluations.presenters import table_download


def test_a_download_gives_way_to_raters_only_while_a_block_is_made():
    usual = sys.getswitchinterval()
    rows = ([sys.getswitchinterval() < usual] for _ in range(2))
    blocks = table_download((["short_turns"], rows), "turns.csv").streaming_content
    assert next(blocks).decode("utf-8-sig") == "short_turns\ntrue\ntrue\n"
    assert sys.getswitchinterval() == usual
