/* The supervisor process. It forks the slot processes, and clears up after any that is killed. */
#pragma once

/* All signals must be blocked. They stay so, here and in the slots. */
_Noreturn void keeper_main(int control);
