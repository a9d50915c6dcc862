// The main function of a kernel that defines run(). A Mali gives an invocation its global number
// for nothing, and both that sum and the test fold away in a whole dispatch of full workgroups.
void main() {
    const int SIZE_X = int(gl_WorkGroupSize.x);
    int i = (GROUP.x - int(gl_WorkGroupID.x)) * SIZE_X + int(gl_GlobalInvocationID.x);
    if (INVOCATIONS % SIZE_X == 0 || i < INVOCATIONS) run(i);
}
