"""Each group of commands, with its options. These import nothing heavy, so help is instant."""
