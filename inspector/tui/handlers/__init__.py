"""What the main screen's keys and clicks do. `actions.py` names these methods, as in "turns.leap(10)"."""
