namespace kcts::emu {}
