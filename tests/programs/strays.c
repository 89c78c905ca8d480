/* strays stay|leave: starts every kind of process that is hard to end, writes the file `ready`, and stays or exits.
 * All of them hold a lock on the file `alive`, and give up by themselves after two minutes. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LIFETIME = 120 };

static void *linger(void *unused)
{
    (void)unused;
    sleep(LIFETIME);
    _exit(0);
}

static void be_daemon(void)
{
    setsid();
    if (fork() != 0)
        _exit(0);
}

static void be_stopped(void)
{
    setsid();
    alarm(LIFETIME);
    kill(getpid(), SIGSTOP);
}

/* It looks like a zombie. */
static void lose_main_thread(void)
{
    pthread_t thread;
    setsid();
    pthread_create(&thread, NULL, linger, NULL);
    pthread_exit(NULL);
}

static void be_deep(void)
{
    for (int depth = 0; depth < 20 && fork() == 0; depth++)
        setsid();
}

/* Each lives only long enough to start the next, in a new session. */
static void keep_hopping(void)
{
    for (time_t end = time(NULL) + LIFETIME; time(NULL) < end && fork() == 0; usleep(500))
        setsid();
    _exit(0);
}

static void keep_forking(void)
{
    for (int i = 0; i < 100 && fork() != 0; i++)
        usleep(1000);
}

int main(int argc, char **argv)
{
    void (*const kinds[])(void) = {be_daemon, be_stopped, lose_main_thread, be_deep, keep_hopping, keep_forking};
    if (argc != 2 || flock(open("alive", O_RDONLY | O_CREAT, 0666), LOCK_SH) != 0)
        return 2;
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (fork() == 0) {
            kinds[i]();
            linger(NULL);
        }
    usleep(20000);
    close(creat("ready", 0666));
    if (strcmp(argv[1], "stay") == 0)
        linger(NULL);
    return 0;
}
