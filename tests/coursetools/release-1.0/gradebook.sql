BEGIN TRANSACTION;
CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL);
INSERT INTO "alembic_version" VALUES('e43177bfe90b');
CREATE TABLE assignment (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	duedate DATETIME, 
	course_id VARCHAR(128) NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name), 
	FOREIGN KEY(course_id) REFERENCES course (id)
);
INSERT INTO "assignment" VALUES('62718034cc7e4e8aab5491b5108e5960','03-sample',NULL,'default_course');
CREATE TABLE base_cell (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	notebook_id VARCHAR(32) NOT NULL, 
	type VARCHAR(50), 
	PRIMARY KEY (id), 
	UNIQUE (name, notebook_id, type), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "base_cell" VALUES('21e3f8a53c9c494e910ccef802ced7fa','exercise-3-1-check','66c453dc953743138f1fb25776660f51','GradeCell');
INSERT INTO "base_cell" VALUES('484d806f34fc4c119cfdb748ae35bf0b','exercise-3-2-check','66c453dc953743138f1fb25776660f51','GradeCell');
INSERT INTO "base_cell" VALUES('205dd3585110445e996b8cbeab0ebd91','exercise-3-3-written','66c453dc953743138f1fb25776660f51','GradeCell');
INSERT INTO "base_cell" VALUES('019339dbb92f48378140c6c78cde9e04','exercise-3-1-code-1','66c453dc953743138f1fb25776660f51','SolutionCell');
INSERT INTO "base_cell" VALUES('43286f29616647d3b9a87520623efc5c','exercise-3-2-code-1','66c453dc953743138f1fb25776660f51','SolutionCell');
INSERT INTO "base_cell" VALUES('0598fd01a70e44588ad3b324bc6bafa9','exercise-3-3-written','66c453dc953743138f1fb25776660f51','SolutionCell');
CREATE TABLE comment (
	id VARCHAR(32) NOT NULL, 
	notebook_id VARCHAR(32), 
	cell_id VARCHAR(32), 
	auto_comment TEXT, 
	manual_comment TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (cell_id, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES submitted_notebook (id), 
	FOREIGN KEY(cell_id) REFERENCES base_cell (id)
);
INSERT INTO "comment" VALUES('7fb9522331a24237bea6c765d0aab81f','798c6889913f4275987ed5382f051b14','019339dbb92f48378140c6c78cde9e04',NULL,NULL);
INSERT INTO "comment" VALUES('595b6a048f8f498293982cedc52945ea','798c6889913f4275987ed5382f051b14','43286f29616647d3b9a87520623efc5c','No response.',NULL);
INSERT INTO "comment" VALUES('980d034f848440448beb8d2d4453a496','798c6889913f4275987ed5382f051b14','0598fd01a70e44588ad3b324bc6bafa9',NULL,'Take cases next time.');
CREATE TABLE course (
	id VARCHAR(128) NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (id)
);
INSERT INTO "course" VALUES('default_course');
CREATE TABLE grade (
	id VARCHAR(32) NOT NULL, 
	notebook_id VARCHAR(32), 
	cell_id VARCHAR(32), 
	auto_score FLOAT, 
	manual_score FLOAT, 
	extra_credit FLOAT, 
	needs_manual_grade BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (cell_id, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES submitted_notebook (id), 
	FOREIGN KEY(cell_id) REFERENCES base_cell (id)
);
INSERT INTO "grade" VALUES('ebf89135e7824c6fb10dee0275ab5e1b','798c6889913f4275987ed5382f051b14','21e3f8a53c9c494e910ccef802ced7fa',2.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('283b01d1d67e48c196414b44713d7ed8','798c6889913f4275987ed5382f051b14','484d806f34fc4c119cfdb748ae35bf0b',0.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('fa56e30b23b84fb99f99fd230d592d53','798c6889913f4275987ed5382f051b14','205dd3585110445e996b8cbeab0ebd91',NULL,NULL,NULL,1);
CREATE TABLE grade_cells (
	id VARCHAR(32) NOT NULL, 
	max_score FLOAT NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
INSERT INTO "grade_cells" VALUES('21e3f8a53c9c494e910ccef802ced7fa',2.0,'code');
INSERT INTO "grade_cells" VALUES('484d806f34fc4c119cfdb748ae35bf0b',3.0,'code');
INSERT INTO "grade_cells" VALUES('205dd3585110445e996b8cbeab0ebd91',4.0,'markdown');
CREATE TABLE notebook (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	assignment_id VARCHAR(32), 
	kernelspec VARCHAR(1024), 
	PRIMARY KEY (id), 
	UNIQUE (name, assignment_id), 
	FOREIGN KEY(assignment_id) REFERENCES assignment (id)
);
INSERT INTO "notebook" VALUES('66c453dc953743138f1fb25776660f51','03-sample','62718034cc7e4e8aab5491b5108e5960','{"display_name": "Python 3", "language": "python", "name": "python3"}');
CREATE TABLE solution_cells (
	id VARCHAR(32) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
INSERT INTO "solution_cells" VALUES('019339dbb92f48378140c6c78cde9e04');
INSERT INTO "solution_cells" VALUES('43286f29616647d3b9a87520623efc5c');
INSERT INTO "solution_cells" VALUES('0598fd01a70e44588ad3b324bc6bafa9');
CREATE TABLE source_cell (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	locked BOOLEAN NOT NULL, 
	source TEXT, 
	checksum VARCHAR(128), 
	notebook_id VARCHAR(32), 
	PRIMARY KEY (id), 
	UNIQUE (name, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "source_cell" VALUES('cf430295606047cd896b0d68f5eb95db','title','markdown',1,'# Problem set 3: Sample

**How to work.** Replace each `YOUR CODE HERE` and `YOUR ANSWER HERE`; write mathematics between dollar signs, or paste in a photograph. The cell after a graded answer checks it and says what is wrong. Grading repeats that check on other inputs. You may add cells, but keep the ones that are here, and put each answer in the cell meant for it. Before you hand in, restart the kernel, run every cell, and save.','94dee86540152b48d6ba7d8d324abc7d','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('5f2212bc22c549fc8d0fd337aa50eda7','opening-0','markdown',1,'A small set for testing the tools. It goes with Chapter 3.','b5e8defd0eea3d825ea9e966bc60ff91','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('8f9aad9e9797481593bb4af2057accbf','opening-1','code',1,'import numpy as np','b8933b1e1667db6829a7d33de0d12429','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('ce75df717bcb40a6bc8cb490b805c1b1','exercise-3-1-heading','markdown',1,'## Exercise 3.1: Squares

*Computer · easy · 2 points · graded by tests*','79ec8d5bd708c86ef60eee97579c3167','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('811760d295d24c929517951ac427c5e5','exercise-3-1-statement-0','markdown',1,'Write `square(x)`.','7beb49b1dff8ac4d92ff027ae3333f26','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('1c490e75304a47de9891c052e745784b','exercise-3-1-code-1','code',0,'def square(x):
    """The square of x."""
    # YOUR CODE HERE
    raise NotImplementedError("Replace this line with your answer.")','0d1d2320f0cb4c505d4ce70347c7a8a3','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('426bc5de192a4d3b9e91e6c62df9dfa1','exercise-3-1-check','code',1,'from coursetools import check
from numpy.random import default_rng

rng = default_rng(2953048382)
x = rng.uniform(1, 2, size=3)
check.close(np.sqrt(square(x)), x, "The square root must undo it.")
### BEGIN HIDDEN TESTS
from numpy.random import default_rng

rng = default_rng(3605537633)
secret_inputs = rng.uniform(-9, -8, size=3)
check.close(square(secret_inputs), secret_inputs**2, "Negative numbers have squares too.")
### END HIDDEN TESTS
check.passed()','3e8b410e62e49412aebda21afc10a309','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('768e5a11fe3d4b6d8fc0b94a75aa31e7','exercise-3-1-hints','markdown',1,'<details><summary>Hint</summary>

Multiply.

</details>','1a760a603e7f23d86ede436bec85e40f','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('2ed28edde52948719ee1f579cf63a923','exercise-3-2-heading','markdown',1,'## Exercise 3.2: Cubes

*Computer · medium · 3 points · graded by tests*','2ea784fb2f2d3285ad1dc258831c74ad','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('629d9682f729438792311def7ebdc6ab','exercise-3-2-statement-0','markdown',1,'Write `cube(x)`.','eef96943c26b5401028fb415e34325dd','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('5899d3f6c63445e5928351556549df0a','exercise-3-2-code-1','code',0,'def cube(x):
    """The cube of x."""
    # YOUR CODE HERE
    raise NotImplementedError("Replace this line with your answer.")','6761e8e729b8d567f32ad0d1793e6857','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('fd1db9a827ac4c378148b7d80deaa0ce','exercise-3-2-check','code',1,'from coursetools import check
from numpy.random import default_rng

rng = default_rng(3589069413)
x = rng.uniform(1, 2, size=3)
check.close(np.cbrt(cube(x)), x, "The cube root must undo it.")
### BEGIN HIDDEN TESTS
from numpy.random import default_rng

rng = default_rng(318940044)
for secret_input in rng.uniform(-9, 9, size=3):
    check.close(cube(secret_input), secret_input**3, "It must work on single numbers.")
### END HIDDEN TESTS
check.passed()','9fe9c6d9dcbd1ae3e4e325f7b3345872','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('592f6e310e034e708452b4377e231146','exercise-3-2-hints','markdown',1,'<details><summary>Hint 1</summary>

Multiply twice.

</details>

<details><summary>Hint 2</summary>

Or use `**`.

</details>','f11aee0c5ff5c0f0f4948272c14a5df2','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('9f3a5c4c74fd47bf956ba895b48400f7','exercise-3-3-heading','markdown',1,'## Exercise 3.3: Signs

*Pencil · hard · 4 points · marked by hand*','24633ae39fa1bd7dba0e56e84f4d9a72','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('da12d9285548413d8fce1a78cbc3b372','exercise-3-3-statement-0','markdown',1,'Show that $x^2 \ge 0$.','932feb928bbc9e5bc5bbf733d156889b','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('eaf7a74918a74861919ea440c9aeb7de','exercise-3-3-written','markdown',0,'YOUR ANSWER HERE','299054b31c2d406702a69485a45b1636','66c453dc953743138f1fb25776660f51');
INSERT INTO "source_cell" VALUES('d177759677234e269454bf287cef1951','exercise-3-3-hints','markdown',1,'<details><summary>Hint</summary>

Take cases.

</details>','c7ea4a78ce4f854904e9acb97ca73201','66c453dc953743138f1fb25776660f51');
CREATE TABLE student (
	id VARCHAR(128) NOT NULL, 
	first_name VARCHAR(128), 
	last_name VARCHAR(128), 
	email VARCHAR(128), 
	lms_user_id VARCHAR(128), 
	PRIMARY KEY (id)
);
INSERT INTO "student" VALUES('ana-dea210f0',NULL,'Ana',NULL,NULL);
CREATE TABLE submitted_assignment (
	id VARCHAR(32) NOT NULL, 
	assignment_id VARCHAR(32), 
	student_id VARCHAR(128), 
	timestamp DATETIME, 
	extension DATETIME, 
	PRIMARY KEY (id), 
	UNIQUE (assignment_id, student_id), 
	FOREIGN KEY(assignment_id) REFERENCES assignment (id), 
	FOREIGN KEY(student_id) REFERENCES student (id)
);
INSERT INTO "submitted_assignment" VALUES('6c067fc75faf480b8542b433d6efd7a2','62718034cc7e4e8aab5491b5108e5960','ana-dea210f0',NULL,NULL);
CREATE TABLE submitted_notebook (
	id VARCHAR(32) NOT NULL, 
	assignment_id VARCHAR(32), 
	notebook_id VARCHAR(32), 
	flagged BOOLEAN, 
	late_submission_penalty FLOAT, 
	PRIMARY KEY (id), 
	UNIQUE (notebook_id, assignment_id), 
	FOREIGN KEY(assignment_id) REFERENCES submitted_assignment (id), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "submitted_notebook" VALUES('798c6889913f4275987ed5382f051b14','6c067fc75faf480b8542b433d6efd7a2','66c453dc953743138f1fb25776660f51',0,NULL);
CREATE TABLE task_cells (
	id VARCHAR(32) NOT NULL, 
	max_score FLOAT NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
COMMIT;
