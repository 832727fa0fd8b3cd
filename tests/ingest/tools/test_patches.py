from inspector.ingest.tools.intent import Write
from inspector.ingest.tools.patches import patch_writes

PATCH = """*** Begin Patch
*** Update File: a.py
@@ def f():
 kept
-old
+new
@@
-gone
*** Update File: b.py
*** Move to: c.py
-x
+y
*** Add File: d.py
+z
*** End Patch"""


def test_only_an_update_in_place_shows_its_hunks():
    assert patch_writes(PATCH) == [
        Write(path="a.py", hunks=(("kept\nold", "kept\nnew"), ("gone", ""))),
        Write(path="b.py"),
        Write(path="d.py"),
    ]
