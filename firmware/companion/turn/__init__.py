"""The turn machine, its inputs and its trace. Nothing here touches hardware."""
