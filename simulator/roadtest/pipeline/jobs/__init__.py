"""What each rule does. A module's name is its stage's, and its imports decide which edits redo that stage."""
