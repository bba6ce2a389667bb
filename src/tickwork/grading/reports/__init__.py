"""Formats results for lecturers and students. Start at `report`."""
