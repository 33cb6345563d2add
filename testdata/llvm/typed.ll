; Typed pointers, in the syntax of LLVM 3.
%struct.node = type { i32, %struct.node* }

@head = global %struct.node { i32 1, %struct.node* @head }
@"odd name\22" = internal constant [3 x i8] c"a;\00"
@same = alias i32 (%struct.node*)* @length

declare i32 @printf(i8*, ...)

define i32 @length(%struct.node*) nounwind {
  br label %2

; <label>:2
  %3 = phi %struct.node* [ %0, %1 ], [ %next, %more ]
  %count = phi i32 [ 0, %1 ], [ %sum, %more ]
  %end = icmp eq %struct.node* %3, null
  br i1 %end, label %done, label %more

more:
  %field = getelementptr inbounds %struct.node* %3, i32 0, i32 1
  %next = load %struct.node** %field, align 8
  %sum = add nsw i32 %count, 1
  br label %2

done:
  ret i32 %count
}

define i32 @main()
{
  %first = load %struct.node** getelementptr inbounds (%struct.node* @head, i32 0, i32 1)
  %n = call i32 @length(%struct.node* %first)
  call i32 (i8*, ...)* @printf(i8* getelementptr ([3 x i8]* @"odd name\22", i32 0, i32 0), i32 %n)
  ret i32 %1
}

define void @unused() { ret void }
