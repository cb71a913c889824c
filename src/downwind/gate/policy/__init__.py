"""Decides which of the rules' findings block: by the config's levels, by contracts and by waivers."""
