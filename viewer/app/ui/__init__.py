"""The interface, made with Dear ImGui. Sizes are in real pixels, unless their names end in `_pt`."""
