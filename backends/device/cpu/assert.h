// A failed assertion ends the launch, not the process. Like the standard one, this file has no guard.
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : orochi_assertion_failed("assertion `" #__VA_ARGS__ "` failed"))
#endif
